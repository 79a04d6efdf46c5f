"""The named figures that sre-evaluate and results.tsv report. EER and identification rates are percentages here."""

from sre.arrays import Floats
from sre.evaluation.intervals import SpeakerBootstrap, central_interval
from sre.evaluation.metrics import Detection, hull_eer
from sre.evaluation.operating_points import CSLP, SRE08, SRE10

Figures = dict[str, float]
POINT_SUFFIXES = {"08": SRE08, "10": SRE10, "_cslp": CSLP}


def detection_figures(detection: Detection) -> Figures:
    return {
        "eer": 100 * detection.eer(),
        **{f"min_dcf{suffix}": detection.min_dcf(point) for suffix, point in POINT_SUFFIXES.items()},
        **{f"act_dcf{suffix}": detection.actual_dcf(point) for suffix, point in POINT_SUFFIXES.items()},
        "cllr": detection.cllr(),
        "min_cllr": detection.min_cllr(),
    }


def interval_figures(bootstrap: SpeakerBootstrap, scores: Floats, detection: Detection) -> Figures:
    p_miss, p_fa = bootstrap.error_rates(scores, detection)
    replicates = {"eer": 100 * hull_eer(p_miss, p_fa), "min_dcf08": SRE08.cost(p_miss, p_fa).min(axis=1)}
    return {
        f"{name}_{end}": value
        for name, values in replicates.items()
        for end, value in zip(("low", "high"), central_interval(values))
    }
