"""The programs: each module of sre/bin is one."""

import re
from pathlib import Path


def programs() -> dict[str, Path]:
    """The module's file for each program's name."""
    modules = (Path(__file__).parent / "bin").glob("[a-z]*.py")
    return dict(sorted((f"sre-{path.stem.replace('_', '-')}", path) for path in modules))


def summary(module: Path) -> str:
    """The first paragraph of the docstring, read as text because importing every program would take seconds."""
    match = re.match(r'r?"""(.*?)(?:\n\n|""")', module.read_text(encoding="utf-8"), re.DOTALL)
    return " ".join(match[1].split()) if match else ""
