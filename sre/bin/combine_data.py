"""Merge data directories. An id that is in several must mean the same in each.

Also called as utils/combine_data.sh.
"""

from pathlib import Path

from sre.cli import program
from sre.data.key_lists import KeyLists
from sre.data.repair import read_complete


@program
def main(destination: Path, source: Path, *more_sources: Path) -> None:
    KeyLists.combine({path: read_complete(path) for path in (source, *more_sources)}).write(destination)


if __name__ == "__main__":
    main()
