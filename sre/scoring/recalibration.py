"""A fusion's scale and shift for another domain, from trials whose speakers its adaptation has not seen."""

from dataclasses import replace

import numpy as np

from sre.arrays import Floats
from sre.evaluation.operating_points import SRE08
from sre.scoring.development import Development
from sre.scoring.fusion import Fusion
from sre.scoring.logistic import LogisticLoss, fit_logistic

PRIOR = 0.3
RIDGE = 0.02  # Over the number of speakers, on the change.
LEAST_SCALE = 0.1
MOST_IMPOSTORS = 0.01  # At the default threshold.
WIDEST_DEVIATION = 2.3  # That of calibrated impostors, of whom MOST_IMPOSTORS reach the threshold.
_LLR_UNIT = 4.0
_SHIFT_STEP, _MOST_STEPS = 0.05, 1000


def recalibrated(fusion: Fusion, trials: Development) -> Fusion:
    by_scale, by_shift, now = _effects(fusion, trials)
    features = np.column_stack([by_scale / _LLR_UNIT, by_shift])
    scale, shift = fit_logistic(LogisticLoss(trials, PRIOR), features, RIDGE / trials.speakers * np.eye(2), now)
    fitted = replace(fusion, scale=max(fusion.scale + scale / _LLR_UNIT, LEAST_SCALE), shift=fusion.shift + shift)
    _, by_shift, llrs = _effects(fitted, impostors := trials.take(~trials.is_target))
    for step in range(_MOST_STEPS):
        if (
            np.average(llrs - step * _SHIFT_STEP * by_shift >= SRE08.threshold, weights=impostors.weights)
            <= MOST_IMPOSTORS
        ):
            break
    return replace(fitted, shift=fitted.shift - step * _SHIFT_STEP)


def lowered(fusion: Fusion, trials: Development) -> Fusion:
    """Without labels. Some "impostors" are targets, so their tail is judged from their bulk, and ratios only fall."""
    impostors = trials.take(~trials.is_target)
    _, by_shift, llrs = _effects(fusion, impostors)
    middle, high = np.quantile(llrs, [0.5, 0.84], weights=impostors.weights, method="inverted_cdf")
    scale = min(1, WIDEST_DEVIATION / max(high - middle, 1e-9))
    excess = max(0, scale * (middle + 2.33 * (high - middle)) - SRE08.threshold)
    return replace(fusion, scale=fusion.scale * scale, shift=fusion.shift * scale - excess / max(by_shift.mean(), 0.1))


def _effects(fusion: Fusion, trials: Development) -> tuple[Floats, Floats, Floats]:
    """What a unit more of scale and of shift adds to each ratio, and the ratio. Short speech weakens all three."""
    now = fusion.llrs(trials.evidence)
    more = replace(fusion, scale=fusion.scale + 1), replace(fusion, shift=fusion.shift + 1)
    return more[0].llrs(trials.evidence) - now, more[1].llrs(trials.evidence) - now, now
