"""What pyproject.toml cannot say: a command for each module of sre/bin, and the recipes inside the wheel."""

import runpy
import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).parent
# Neither module imports anything that a build environment lacks.
catalogue = runpy.run_path(str(ROOT / "sre" / "catalogue.py"))
recipes = runpy.run_path(str(ROOT / "sre" / "recipes.py"))


class BuildWithRecipes(build_py):
    def run(self) -> None:
        if self.editable_mode:
            return
        # An earlier build may have left files that have since been deleted.
        shutil.rmtree(Path(self.build_lib, "sre"), ignore_errors=True)
        super().run()
        recipes["bundle"](ROOT, Path(self.build_lib, "sre", recipes["BUNDLE_NAME"]))


scripts = [f"{name} = sre.bin.{path.stem}:main" for name, path in catalogue["programs"]().items()]
setup(cmdclass={"build_py": BuildWithRecipes}, entry_points={"console_scripts": ["sre = sre.__main__:main", *scripts]})
