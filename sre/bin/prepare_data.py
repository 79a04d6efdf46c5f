"""Check a recipe's data directories and write the clean lists that its stages read.

Checks every list, that each model and test of each trial exists, and the header of each audio file.
Writes a list for every training role. Gives notice of audio or speakers on both sides of a split or
of a trial, of too few dev speakers, and of eval channels without training data.
A file is rewritten only if its content changes; <data> is never written to.
"""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.data.prepare import prepare_data


@program
def main(
    data: Path,
    out: Path,
    *,
    relative_to: Annotated[Path, "Where relative paths in wav.scp start"] = Path(),
    skip_bad_audio: Annotated[bool, "Only warn of bad audio"] = False,
    num_threads: Annotated[int, "Recordings decoded at once in the search for bad audio"] = 1,
) -> None:
    prepare_data(data, out, relative_to.resolve(), skip_bad_audio, max(1, num_threads))


if __name__ == "__main__":
    main()
