"""Enrol a speaker from one or more audio files.

<system> is the system/ directory that a recipe wrote. <speakers-dir> is created if need be.
The files must hold 1.5 s of speech in all; one that holds none is skipped with a warning.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.system import Recogniser
from sre.system.options import RecordingOptions


@program
def main(
    system: Path,
    speakers_dir: Path,
    name: str,
    audio: Path,
    *more_audio: Annotated[Path, "[<audio>...]"],
    options: RecordingOptions,
    replace: Annotated[bool, "Replace the speaker of this name, if there is one"] = False,
) -> None:
    seconds = Recogniser(system, speakers_dir).enroll(name, audio, *more_audio, replace=replace, **asdict(options))
    print(f"Enrolled {name} from {seconds:.1f} s of speech")


if __name__ == "__main__":
    main()
