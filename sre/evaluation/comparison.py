"""Whether two systems differ on one trial list: a paired test, in which both meet the same draws of speakers."""

import math
from dataclasses import dataclass
from typing import Literal

import scipy

from sre.arrays import Floats
from sre.evaluation.figures import Measured
from sre.evaluation.intervals import Replicates, SpeakerBootstrap
from sre.evaluation.metrics import Detection
from sre.evaluation.operating_points import SRE08, OperatingPoint, Rate

Verdict = Literal["a_better", "b_better", "mixed", "no_difference", "cannot_tell"]

LEVEL = 0.05
MIN_SPEAKERS = 8
MIN_EFFECTIVE_SPEAKERS = 4
SEPARATION = ("eer", "min_dcf", "min_cllr")  # the figures that calibration cannot change
LEAST_STANDARD_ERROR = 1e-5  # so that the rounding of a score file is no difference


@dataclass(frozen=True)
class Difference:
    """One figure of both systems, and b - a with its 95% interval. Too few speakers give no interval and no p."""

    a: float
    b: float
    difference: float
    low: float | None = None
    high: float | None = None
    p_value: float | None = None

    def is_significant(self, tests: int = 1) -> bool:
        """By Bonferroni's rule, as one of several `tests`."""
        return self.p_value is not None and tests * self.p_value < LEVEL


@dataclass(frozen=True)
class Comparison:
    """The differences in `eer` (percent), `min_dcf`, `min_cllr` and `cllr`."""

    differences: dict[str, Difference]

    @property
    def p_value(self) -> float | None:
        """For a difference in any figure of separation."""
        values = [p for name in SEPARATION if (p := self.differences[name].p_value) is not None]
        return min(1.0, len(values) * min(values)) if values else None

    @property
    def wins(self) -> tuple[list[str], list[str]]:
        """The figures of separation in which a is reliably better, and those in which b is."""
        found = {name: each for name in SEPARATION if (each := self.differences[name]).is_significant(len(SEPARATION))}
        won_by_a = [name for name, each in found.items() if each.difference > 0]
        return won_by_a, [name for name in found if name not in won_by_a]

    @property
    def verdict(self) -> Verdict:
        if self.p_value is None:
            return "cannot_tell"
        won_by_a, won_by_b = self.wins
        if won_by_a:
            return "mixed" if won_by_b else "a_better"
        return "b_better" if won_by_b else "no_difference"


def compare(
    bootstrap: SpeakerBootstrap, scores_a: Floats, scores_b: Floats, point: OperatingPoint = SRE08
) -> Comparison:
    """The scores are those of the bootstrap's trials, in their order."""
    can_tell = bootstrap.speakers >= MIN_SPEAKERS and bootstrap.effective_speakers >= MIN_EFFECTIVE_SPEAKERS

    def measure(scores: Floats) -> tuple[dict[str, float], dict[str, Floats]]:
        detection = Detection(scores, bootstrap.is_target)
        return _figures(detection, point), _figures(Replicates(bootstrap, scores, detection), point) if can_tell else {}

    (a, replicates_a), (b, replicates_b) = measure(scores_a), measure(scores_b)
    return Comparison(
        {
            name: _t_test(a[name], b[name], replicates_b[name] - replicates_a[name], bootstrap.effective_speakers)
            if can_tell
            else Difference(a[name], b[name], b[name] - a[name])
            for name in a
        }
    )


def _figures(measured: Measured[Rate], point: OperatingPoint) -> dict[str, Rate]:
    return {
        "eer": 100 * measured.eer(),
        "min_dcf": measured.min_dcf(point),
        "min_cllr": measured.min_cllr(),
        "cllr": measured.cllr(),
    }


def _t_test(a: float, b: float, replicates: Floats, speakers: float) -> Difference:
    """Student's t on the bootstrap's standard error. The replicates' own tails are too short with few speakers."""
    freedom, difference = speakers - 1, b - a
    if not difference and not replicates.any():
        return Difference(a, b, 0.0, 0.0, 0.0, 1.0)
    error = max(float(replicates.std()) * math.sqrt(speakers / freedom), LEAST_STANDARD_ERROR)
    margin = error * float(scipy.special.stdtrit(freedom, 1 - LEVEL / 2))
    p_value = 2 * float(scipy.special.stdtr(freedom, -abs(difference) / error))
    return Difference(a, b, difference, difference - margin, difference + margin, p_value)
