"""Print a digest of the sre package, with its data files, and of the given directories of scripts.

It depends on their content, and not on where they lie. Steps redo what was made under another digest.
"""

from pathlib import Path

from sre.cli import program
from sre.data.digests import code_digest


@program
def main(*script_dirs: Path) -> None:
    print(code_digest(script_dirs))


if __name__ == "__main__":
    main()
