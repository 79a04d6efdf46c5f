"""The frame that all programs share."""

from sre.cli.frame import Program, program
from sre.cli.roles import Writes

__all__ = ["Program", "Writes", "program"]
