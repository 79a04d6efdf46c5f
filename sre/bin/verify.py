"""Decide whether an audio file is of an enrolled speaker.

Prints accept, reject or undecided, and the calibrated natural-log likelihood ratio or the reason
for not deciding. The exit status is 0 for all three.
"""

from dataclasses import asdict
from pathlib import Path

from sre.cli import program
from sre.cli.verdicts import VerdictOptions
from sre.system import Recogniser
from sre.system.options import RecordingOptions


@program
def main(
    system: Path, speakers_dir: Path, name: str, audio: Path, *, options: RecordingOptions, verdicts: VerdictOptions
) -> None:
    verdicts.show(Recogniser(system, speakers_dir).verify(name, audio, **asdict(options), **verdicts.rule))


if __name__ == "__main__":
    main()
