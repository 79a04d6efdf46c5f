"""Recognising speakers with the `system/` directory that a recipe wrote."""

from sre.errors import InputError
from sre.evaluation.operating_points import OperatingPoint
from sre.system.recogniser import Identity, Recogniser, Recording, Verdict

__all__ = ["Identity", "InputError", "OperatingPoint", "Recogniser", "Recording", "Verdict"]
