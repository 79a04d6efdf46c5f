"""Calls go one way: from the programs to the library."""

import ast
import importlib.util
import subprocess
import sys

from shell_tools import CHECKOUT

PROGRAM_PARTS = ("bin", "cli", "launch", "__main__.py")


def imported_names(path):
    package = ".".join(path.relative_to(CHECKOUT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_the_library_does_not_import_the_program_frame():
    modules = [
        path for path in CHECKOUT.glob("sre/**/*.py") if path.relative_to(CHECKOUT).parts[1] not in PROGRAM_PARTS
    ]
    imports = [(path, name) for path in modules for name in imported_names(path)]
    assert any(name == "sre.errors.InputError" for _, name in imports)
    assert not [(path, name) for path, name in imports if name.split(".")[:2] == ["sre", "cli"]]


def test_a_trainer_imports_only_its_part_of_the_training_api():
    script = "import sys, sre.bin.train_ubm; from sre.training import subsets; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], cwd=CHECKOUT, capture_output=True, text=True).stdout.split()
    assert "sre.training.ubm" in loaded
    assert not {"sre.training.api", "sre.training.transforms", "sre.vad", "numba"} & set(loaded)
