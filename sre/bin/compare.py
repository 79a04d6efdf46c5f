"""Decide whether two audio files are of the same speaker. Nothing is stored.

The first file is enrolled and the second verified, so give the longer one first. The output is that
of sre-verify, and the exit status is 0 for all three decisions.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.cli.verdicts import VerdictOptions
from sre.system import Recogniser
from sre.system.options import RecordingOptions


@program
def main(
    system: Path,
    first_audio: Annotated[Path, "<audio>"],
    second_audio: Annotated[Path, "<audio>"],
    *,
    options: RecordingOptions,
    verdicts: VerdictOptions,
) -> None:
    verdicts.show(Recogniser(system).compare(first_audio, second_audio, **asdict(options), **verdicts.rule))


if __name__ == "__main__":
    main()
