"""Calibration for less speech than the development trials hold. The ratio falls to 0 as either side's speech does."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from sre.arrays import Floats
from sre.evaluation.operating_points import SRE08
from sre.scoring.development import Development
from sre.scoring.logistic import LogisticLoss, fit_logistic

KNOTS = 7  # On each side, evenly spaced in ln(1 + seconds / KNEE_SECONDS) from no speech to enough.
KNEE_SECONDS = 0.25
ROUGHNESS_PENALTY = 0.05
RIDGE = 0.001
# A true ratio lets up to 1.6% of impostors reach the default threshold, and other speakers err more than dev's do.
MOST_IMPOSTORS = 0.005
_LLR_UNIT = 4.0


@dataclass(frozen=True)
class ShortSpeech:
    """llr <- scale llr + shift, both interpolated in a table of the model's speech by the test's."""

    kind: ClassVar[str] = "short_speech"

    enough_seconds: Floats  # In a model and in a test. With as much on both sides nothing changes.
    scales: Floats  # KNOTS x KNOTS
    shifts: Floats

    def apply(self, llrs: Floats, seconds: Floats) -> Floats:
        """`seconds` is trials x 2, with 0 for "not known"."""
        rows = np.flatnonzero(((seconds > 0) & (seconds < self.enough_seconds)).any(axis=1))
        models, tests = _nearness(seconds[rows], self.enough_seconds)
        scale, shift = ((models @ table * tests).sum(axis=1) for table in (self.scales, self.shifts))
        llrs = llrs.copy()
        llrs[rows] = scale * llrs[rows] + shift
        return llrs


def _nearness(seconds: Floats, enough_seconds: Floats) -> Floats:
    """2 x trials x KNOTS: the weights of linear interpolation."""
    share = np.log1p(seconds / KNEE_SECONDS) / np.log1p(enough_seconds / KNEE_SECONDS)
    places = (KNOTS - 1) * np.where(seconds > 0, np.minimum(share, 1), 1)
    return np.maximum(0, 1 - np.abs(places.T[:, :, None] - np.arange(KNOTS)))


def assumed_short_speech(enough_seconds: Floats) -> ShortSpeech:
    """For a fusion that has seen no short cuts: a fall that is steeper than any that was measured."""
    fall = np.linspace(0, 1, KNOTS) ** 2
    return ShortSpeech(enough_seconds, np.outer(fall, fall), np.zeros((KNOTS, KNOTS)))


def fit_short_speech(cuts: Development, enough_seconds: Floats, prior: float) -> ShortSpeech:
    """The one system of `cuts` is the fusion. What they do not settle stays as assumed."""
    llrs, seconds = cuts.evidence.scores[:, 0], cuts.evidence.seconds
    assumed = assumed_short_speech(enough_seconds)
    is_free = np.ones((KNOTS, KNOTS), bool)
    is_free[0] = is_free[:, 0] = is_free[-1, -1] = False
    models, tests = _nearness(seconds, enough_seconds)
    cells = (models[:, :, None] * tests[:, None, :])[:, is_free]
    bends, same = np.diff(np.eye(KNOTS), 2, axis=0), np.eye(KNOTS)
    bends = np.vstack([np.kron(bends, same), np.kron(same, bends)])[:, is_free.ravel()]
    penalty = np.kron(np.eye(2), ROUGHNESS_PENALTY * bends.T @ bends + RIDGE * np.eye(is_free.sum())) / cuts.speakers
    features = np.hstack([cells * llrs[:, None] / _LLR_UNIT, cells])
    changes = np.zeros((2, KNOTS, KNOTS))
    solution = fit_logistic(LogisticLoss(cuts, prior), features, penalty, assumed.apply(llrs, seconds))
    changes[:, is_free] = solution.reshape(2, -1)
    return ShortSpeech(enough_seconds, np.maximum(assumed.scales + changes[0] / _LLR_UNIT, 0), changes[1])


def with_caution(fitted: ShortSpeech, cuts: Development) -> ShortSpeech:
    """Shrinks the ratios towards 0 at each pair of lengths where too many of the impostors would be accepted.

    It also sees to it that less speech never lowers the fused score that reaches the default threshold.
    """
    impostors = cuts.evidence.take(~cuts.is_target)
    llrs = fitted.apply(impostors.scores[:, 0], impostors.seconds)
    order = np.argsort(-llrs)
    models, tests = _nearness(impostors.seconds[order], fitted.enough_seconds)
    highest = np.maximum(fitted.scales * SRE08.threshold + fitted.shifts, SRE08.threshold)
    for model, test in list(np.ndindex(KNOTS, KNOTS))[:-1]:
        above = np.cumsum(models[:, model] * tests[:, test])
        if above[-1]:
            among_impostors = llrs[order[np.searchsorted(above, MOST_IMPOSTORS * above[-1])]]
            highest[model, test] = max(highest[model, test], among_impostors)
    factors = SRE08.threshold / highest
    return replace(fitted, scales=fitted.scales * factors, shifts=fitted.shifts * factors)
