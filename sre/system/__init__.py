"""Trained models at work: front ends, subsystems, and the `system/` directory that a recipe wrote."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sre.errors import InputError
from sre.evaluation.operating_points import OperatingPoint

if TYPE_CHECKING:
    from sre.system.hearing import Recording
    from sre.system.recogniser import Recogniser
    from sre.system.verdicts import Identity, Verdict

__all__ = ["Identity", "InputError", "OperatingPoint", "Recogniser", "Recording", "Verdict"]


def __getattr__(name: str) -> Any:
    """Most programs need one module of this package, and should not wait for the recogniser's imports."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("sre.system.recogniser"), name)
