"""Sort a data directory's lists, and drop repeated lines and utterances that some list lacks.

Rebuilds spk2utt. The old files are kept in <data-dir>/.backup. Also called as utils/fix_data_dir.sh.
"""

from pathlib import Path

from sre.cli import program
from sre.data.repair import fix_data_dir


@program
def main(data_dir: Path) -> None:
    fix_data_dir(data_dir)


if __name__ == "__main__":
    main()
