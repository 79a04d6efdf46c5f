"""Usage: sre [--version | --python]

Lists the toolkit's programs; each explains itself with --help.
--python prints the interpreter that they run on.
"""

import sys

from sre import __version__
from sre.catalogue import programs, summary


def main() -> None:
    match sys.argv[1:]:
        case [] | ["-h" | "--help"]:
            modules = programs()
            width = max(map(len, modules))
            print("\n".join([__doc__, *(f"  {name:{width}}  {summary(path)}" for name, path in modules.items())]))
        case ["--version"]:
            print(__version__)
        case ["--python"]:
            print(sys.executable)
        case [word, *_] if f"sre-{word}" in programs():
            sys.exit(f"sre: ERROR: each program is a command of its own; run sre-{word}")
        case words:
            sys.exit(f"sre: ERROR: cannot read '{' '.join(words)}'; run sre alone to list the programs")


if __name__ == "__main__":
    main()
