"""The frame that all programs share."""

from sre.cli.frame import Program, program, progress

__all__ = ["Program", "program", "progress"]
