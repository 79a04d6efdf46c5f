"""The recipes' shell files: bundled into the wheel by setup.py, and copied out by sre-new-recipe."""

import os
import shlex
import sys
from pathlib import Path

BUNDLE_NAME = "recipe_files"
SHARED = ("steps", "utils", "local", "path.sh", "cmd.sh")
OWN = ("conf", "README.md", "run.sh")


def bundle(checkout: Path, destination: Path) -> None:
    """Copy the recipes in the checkout's layout, without the links in egs/, which a wheel cannot hold."""
    _copy(checkout, SHARED, destination)
    for script in checkout.glob("egs/*/run.sh"):
        _copy(script.parent, OWN, destination / "egs" / script.parent.name)


def create_recipe(name: str, directory: Path) -> None:
    """Fill a directory with real copies, and tell its path.sh where this installation is."""
    package = Path(__file__).absolute().parent
    root = package / BUNDLE_NAME if (package / BUNDLE_NAME).is_dir() else package.parent
    _copy(root, SHARED, directory)
    (directory / "installation.sh").write_text(
        "# Read by path.sh: the Python that runs sre, and the directory that holds the package.\n"
        f"SRE_PYTHON={shlex.quote(sys.executable)}\n"
        f"sre_code={shlex.quote(str(package.parent))}\n"
    )
    # run.sh comes last, so a copy that was cut short cannot be run.
    _copy(root / "egs" / name, OWN, directory)


def _copy(source: Path, names: tuple[str, ...], destination: Path) -> None:
    """Modes are set afresh: an installer may have dropped the executable bit, or made everything read-only."""
    for name in names:
        below = (Path(at, file) for at, _, files in os.walk(source / name, followlinks=True) for file in files)
        for file in [source / name, *below]:
            if file.is_file():
                copy, content = destination / file.relative_to(source), file.read_bytes()
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.touch(0o777 if content.startswith(b"#!") else 0o666)
                copy.write_bytes(content)
