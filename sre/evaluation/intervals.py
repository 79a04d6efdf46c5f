"""Figures under other choices of speakers, from drawing the speakers with replacement.

Trials that share a speaker are not independent, so resampling trials would give intervals that are far too narrow.
"""

import math
from collections.abc import Collection

import numpy as np

from sre.arrays import Floats, Ints, Mask
from sre.evaluation.metrics import Detection, blocks, hull_eer, hull_min_cllr, softplus
from sre.evaluation.operating_points import OperatingPoint

REPLICATES = 500
MIN_SPEAKERS = 4
MAX_GROUPS = 128  # more persons are drawn in random groups, which bounds the table of pairs
QUANTILE_THRESHOLDS = 64


class SpeakerBootstrap:
    """The draws for one trial list. They are the same for every system, and for every order of the trials.

    A cell is the speaker of a target trial, or the pair of speakers of a nontarget trial. The trials are summed by cell
    once, so the cost of the replicates does not grow with the list.
    """

    def __init__(self, model_person: Ints, test_person: Ints, is_target: Mask) -> None:
        """The arguments have one entry for each trial."""
        listed = np.zeros(int(max(model_person.max(), test_person.max())) + 1, bool)
        listed[model_person] = listed[test_person] = True
        self.persons = int(listed.sum())
        self.speakers = int(np.count_nonzero(np.bincount(model_person[is_target])))  # those with target trials
        rng = np.random.default_rng(0)
        groups = self._groups = min(self.persons, MAX_GROUPS)
        group_of = np.zeros(len(listed), np.int16)
        group_of[listed] = rng.permutation(self.persons) % groups
        draws = rng.multinomial(groups, np.full(groups, 1 / groups), REPLICATES).astype(np.float32)

        self.is_target, self.cells = is_target, np.empty(len(is_target), np.int16)
        sizes = np.zeros(groups + groups**2)
        for part in blocks(len(is_target)):
            first, second = group_of.take(model_person[part]), group_of.take(test_person[part])
            pair = np.minimum(first, second) * groups + np.maximum(first, second)
            self.cells[part] = np.where(is_target[part], first, groups + pair)
            sizes += np.bincount(self.cells[part], minlength=len(sizes))
        self.cell_count, self._target_sizes = len(sizes), sizes[:groups]
        self._pairs = np.flatnonzero(sizes[groups:])
        lower, higher = np.divmod(self._pairs, groups)
        self._weights = draws, draws[:, lower] * draws[:, higher]
        usable = np.minimum(*self.totals(sizes)) > 0
        self._weights = draws[usable], self._weights[1][usable]
        self.trial_counts = self.totals(sizes)

    @property
    def effective_speakers(self) -> float:
        """How many speakers with equal shares of the target trials would be worth as much."""
        return float(self._target_sizes.sum() ** 2 / (self._target_sizes**2).sum())

    def totals(self, by_cell: Floats) -> tuple[Floats, Floats]:
        """The sums over the targets and over the nontargets, with a row for each replicate that has both."""
        targets, nontargets = by_cell[: self._groups], by_cell[self._groups + self._pairs]
        return self._weights[0] @ targets, self._weights[1] @ nontargets


class Replicates:
    """The figures of `Detection`, with a value for each replicate. Actual costs exist at the `decisions` only."""

    def __init__(
        self, bootstrap: SpeakerBootstrap, scores: Floats, detection: Detection, decisions: Collection[float] = ()
    ) -> None:
        self._bootstrap, self._scores = bootstrap, scores
        quantiles = detection.targets[np.linspace(0, len(detection.targets) - 1, QUANTILE_THRESHOLDS).astype(int)]
        searched = np.union1d(detection.hull.thresholds, quantiles)
        self._thresholds = np.union1d(searched, list(decisions))
        counts = np.zeros((bootstrap.cell_count, len(self._thresholds)), np.int32)
        for part in blocks(len(scores)):
            places = np.searchsorted(self._thresholds, scores[part], side="right")
            places += bootstrap.cells[part].astype(np.int64) * len(self._thresholds)
            np.add.at(counts.reshape(-1), places, np.int32(1))
        targets, others = (np.cumsum(each, 1, np.float64) for each in bootstrap.totals(counts.astype(np.float32)))
        self._rates = np.stack([targets / targets[:, -1:], 1 - others / others[:, -1:]])
        self._roc = self._rates[:, :, np.isin(self._thresholds, searched)]

    def eer(self) -> Floats:
        return hull_eer(*self._roc)

    def min_dcf(self, point: OperatingPoint) -> Floats:
        return point.cost(*self._roc).min(axis=1)

    def actual_dcf(self, point: OperatingPoint, threshold: float | None = None) -> Floats:
        place = self._thresholds.tolist().index(point.threshold if threshold is None else threshold)
        return point.cost(*self._rates[:, :, place])

    def cllr(self) -> Floats:
        bootstrap = self._bootstrap
        losses = np.zeros(bootstrap.cell_count)
        for part in blocks(len(self._scores)):
            scores = self._scores[part]
            loss = softplus(np.where(bootstrap.is_target[part], -scores, scores))
            losses += np.bincount(bootstrap.cells[part], loss, len(losses))
        return np.divide(bootstrap.totals(losses), bootstrap.trial_counts).mean(axis=0) / math.log(2)

    def min_cllr(self) -> Floats:
        return hull_min_cllr(*self._roc)


def central_interval(replicates: Floats) -> tuple[float, float]:
    """The middle 95%."""
    low, high = np.quantile(replicates, [0.025, 0.975])
    return float(low), float(high)
