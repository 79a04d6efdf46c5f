"""Make a working copy of a recipe, with its own steps and configs, in a new directory.

Its run.sh uses this installation of sre, whether or not the environment is activated.
"""

import logging
import shlex
from pathlib import Path
from typing import Annotated, Literal

from sre.cli import program
from sre.errors import InputError
from sre.recipes import create_recipe


@program
def main(recipe: Annotated[Literal["cslp2006", "nist2010"], "<cslp2006|nist2010>"], directory: Path) -> None:
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise InputError(f"{directory} exists and is not an empty directory; name a new one")
    create_recipe(recipe, directory)
    logging.getLogger("sre").info("Start it with %s", shlex.quote(str(directory.absolute() / "run.sh")))


if __name__ == "__main__":
    main()
