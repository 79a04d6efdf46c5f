"""95% intervals, from drawing speakers with replacement.

Trials that share a speaker are not independent, so resampling trials would give intervals that are far too narrow.
"""

import numpy as np

from sre.arrays import Floats, Ints, Mask
from sre.evaluation.metrics import Detection

REPLICATES = 500
MIN_PERSONS = 4
MAX_GROUPS = 128  # more persons are drawn in random groups, which bounds the table of pairs
QUANTILE_THRESHOLDS = 64


class SpeakerBootstrap:
    """The replicates of one trial list. They are the same for every system, and for every order of the trials."""

    def __init__(self, model_person: Ints, test_person: Ints, is_target: Mask) -> None:
        """The arguments have one entry for each trial."""
        listed = np.zeros(max(model_person.max(), test_person.max()) + 1, bool)
        listed[model_person] = listed[test_person] = True
        self.persons = int(listed.sum())
        rng = np.random.default_rng(0)
        groups = min(self.persons, MAX_GROUPS)
        group_of = np.zeros(len(listed), np.int32)
        group_of[listed] = rng.permutation(self.persons) % groups
        draws = rng.multinomial(groups, np.full(groups, 1 / groups), REPLICATES).astype(np.float32)

        first, second = group_of[model_person[~is_target]], group_of[test_person[~is_target]]
        pair = np.minimum(first, second) * groups + np.maximum(first, second)
        occurs = np.bincount(pair) > 0
        lower, higher = np.divmod(np.flatnonzero(occurs), groups)

        # A cell is the speaker of a target trial, or the pair of speakers of a nontarget trial.
        self._is_target = is_target
        self._target_cells, self._target_weights = group_of[model_person[is_target]], draws
        self._nontarget_cells = (np.cumsum(occurs, dtype=np.int32) - 1)[pair]
        self._nontarget_weights = draws[:, lower] * draws[:, higher]

    def error_rates(self, scores: Floats, detection: Detection) -> tuple[Floats, Floats]:
        """Miss and false-alarm rates, a row for each replicate that has both kinds of trial."""
        quantiles = detection.targets[np.linspace(0, len(detection.targets) - 1, QUANTILE_THRESHOLDS).astype(int)]
        thresholds = np.union1d(detection.hull.thresholds, quantiles)
        targets = _counts_below(thresholds, scores[self._is_target], self._target_cells, self._target_weights)
        others = _counts_below(thresholds, scores[~self._is_target], self._nontarget_cells, self._nontarget_weights)
        usable = (targets[:, -1] > 0) & (others[:, -1] > 0)
        targets, others = targets[usable], others[usable]
        return targets / targets[:, -1:], 1 - others / others[:, -1:]


def central_interval(replicates: Floats) -> tuple[float, float]:
    low, high = np.quantile(replicates, [0.025, 0.975])
    return float(low), float(high)


def _counts_below(thresholds: Floats, scores: Floats, cells: Ints, weights: Floats) -> Floats:
    """For each replicate, the weight of the scores below each threshold. Thresholds run from -inf to inf."""
    bins = np.searchsorted(thresholds, scores, side="right")
    bins += cells * len(thresholds)
    counts = np.bincount(bins, minlength=weights.shape[1] * len(thresholds)).reshape(-1, len(thresholds))
    return np.cumsum(weights @ counts.astype(np.float32), axis=1, dtype=np.float64)
