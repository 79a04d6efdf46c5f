"""The named figures that sre-evaluate and results.tsv report. EER and identification rates are percentages here."""

from collections.abc import Mapping
from typing import Protocol, TypeVar

from sre.arrays import Floats
from sre.evaluation.intervals import MIN_SPEAKERS, Replicates, SpeakerBootstrap, central_interval
from sre.evaluation.metrics import Detection
from sre.evaluation.operating_points import CSLP, SRE08, SRE10, OperatingPoint, Rate

Figures = dict[str, float]
Value = TypeVar("Value", covariant=True)
POINT_SUFFIXES = {"08": SRE08, "10": SRE10, "_cslp": CSLP}
INTERVAL_ENDS = ("_low", "_high")


class Measured(Protocol[Value]):
    """A `Detection`, whose figures are numbers, or its `Replicates`, whose figures are arrays."""

    def eer(self) -> Value: ...
    def min_dcf(self, point: OperatingPoint) -> Value: ...
    def actual_dcf(self, point: OperatingPoint, threshold: float | None = None) -> Value: ...
    def cllr(self) -> Value: ...
    def min_cllr(self) -> Value: ...


def detection_figures(measured: Measured[Rate]) -> dict[str, Rate]:
    return {
        "eer": 100 * measured.eer(),
        **{f"min_dcf{suffix}": measured.min_dcf(point) for suffix, point in POINT_SUFFIXES.items()},
        **{f"act_dcf{suffix}": measured.actual_dcf(point) for suffix, point in POINT_SUFFIXES.items()},
        "cllr": measured.cllr(),
        "min_cllr": measured.min_cllr(),
    }


def interval_figures(bootstrap: SpeakerBootstrap, scores: Floats, detection: Detection) -> Figures:
    """The intervals of the EER and the sre08 minimum DCF, if there are speakers enough."""
    if bootstrap.speakers < MIN_SPEAKERS:
        return {}
    replicates = Replicates(bootstrap, scores, detection)
    return _intervals({"eer": 100 * replicates.eer(), "min_dcf08": replicates.min_dcf(SRE08)})


def evaluation_figures(
    scores: Floats, detection: Detection, point: OperatingPoint, threshold: float, bootstrap: SpeakerBootstrap | None
) -> Figures:
    """Every figure and threshold, also at a `point` of the caller's; and every interval, given speakers enough."""

    def measure(measured: Measured[Rate]) -> dict[str, Rate]:
        chosen = {"min_dcf": measured.min_dcf(point), "act_dcf": measured.actual_dcf(point, threshold)}
        return detection_figures(measured) | chosen

    decisions = {f"threshold{suffix}": each.threshold for suffix, each in POINT_SUFFIXES.items()}
    decisions["threshold"] = threshold
    figures = measure(detection) | decisions | {"eer_threshold": detection.eer_threshold()}
    for suffix, each in {**POINT_SUFFIXES, "": point}.items():
        figures[f"min_dcf{suffix}_threshold"] = detection.best_threshold(each)
    if bootstrap is not None and bootstrap.speakers >= MIN_SPEAKERS:
        figures |= _intervals(measure(Replicates(bootstrap, scores, detection, decisions.values())))
    return figures


def _intervals(replicates: Mapping[str, Floats]) -> Figures:
    return {
        name + end: value
        for name, values in replicates.items()
        for end, value in zip(INTERVAL_ENDS, central_interval(values))
    }
