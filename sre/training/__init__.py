"""Arrays or tables in, a trained model out: the code behind the programs, for Python. See docs/training.md."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sre.training.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    """A program needs one module of this package, and should not wait for the others' imports."""
    if find_spec(f"{__name__}.{name}") is None:  # Python also asks here before it imports a submodule.
        api = import_module("sre.training.api")
        if name == "__all__" or name in api.__all__:
            return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
