"""Make the scp files of a moved or copied experiment name its own archives and audio.

Recipes and steps do this by themselves. Run it before giving such an experiment's tables to other programs.
"""

from pathlib import Path

from sre.cli import program
from sre.data.relocation import relocate


@program
def main(exp_out: Path) -> None:
    relocate(exp_out)


if __name__ == "__main__":
    main()
