"""Metrics, identification, intervals and paired tests."""

from sre.evaluation.identification import Identification
from sre.evaluation.metrics import Detection
from sre.evaluation.operating_points import CSLP, NAMED_POINTS, SRE08, SRE10, OperatingPoint

__all__ = ["CSLP", "NAMED_POINTS", "SRE08", "SRE10", "Detection", "Identification", "OperatingPoint"]
