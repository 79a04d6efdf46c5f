"""Verification metrics. A trial is accepted when its score is at least the threshold, so ties move together."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sre.arrays import Floats, Ints, Mask
from sre.errors import InputError
from sre.evaluation.operating_points import OperatingPoint

SCORES_PER_BLOCK = 1 << 16
_REVERSED_AUC = 0.45  # Trials are not independent, so even a long list of useless scores strays from one half.


@dataclass(frozen=True)
class Hull:
    """The vertices of the ROC's convex hull, from accepting every trial to rejecting every trial."""

    thresholds: Floats
    p_miss: Floats
    p_fa: Floats


class Detection:
    """The figures of one list of scored trials. Rates are fractions, and costs are normalised."""

    def __init__(self, scores: Floats, is_target: Mask) -> None:
        self.targets = scores[is_target].astype(np.float64, copy=False)
        self.nontargets = scores[~is_target].astype(np.float64, copy=False)
        require_both_kinds(len(self.targets), len(self.nontargets))
        self.targets.sort()
        self.nontargets.sort()

    def error_counts(self, thresholds: Floats) -> tuple[Ints, Ints]:
        """Misses and false alarms at each threshold."""
        misses = np.searchsorted(self.targets, thresholds)
        return misses, len(self.nontargets) - np.searchsorted(self.nontargets, thresholds)

    def error_rates(self, thresholds: Floats) -> tuple[Floats, Floats]:
        misses, false_alarms = self.error_counts(thresholds)
        return misses / len(self.targets), false_alarms / len(self.nontargets)

    @cached_property
    def hull(self) -> Hull:
        # Raising a threshold to the next target score adds no miss, so only those scores can be vertices.
        distinct = self.targets[np.append(True, self.targets[1:] > self.targets[:-1])]
        useful = distinct[1:] if distinct[0] <= self.nontargets[0] else distinct  # else it repeats accept-all
        thresholds = np.concatenate([[-np.inf], useful, [np.inf]])
        thresholds = thresholds[_convex_corners(*self.error_counts(thresholds))]
        return Hull(thresholds, *self.error_rates(thresholds))

    def eer(self) -> float:
        return float(hull_eer(self.hull.p_miss[None], self.hull.p_fa[None])[0])

    def looks_reversed(self) -> bool:
        """Whether targets score lower than nontargets, by more than chance. The hull's EER is then about one half."""
        count, others = len(self.targets), len(self.nontargets)
        below = sum(np.searchsorted(self.nontargets, self.targets, side).sum() for side in ("left", "right")) / 2
        auc, standard_error = below / (count * others), math.sqrt((count + others + 1) / (12 * count * others))
        return bool(auc <= max(min(_REVERSED_AUC, 0.5 - 2.5 * standard_error), 0))

    def min_dcf(self, point: OperatingPoint) -> float:
        return float(point.cost(self.hull.p_miss, self.hull.p_fa).min())

    def best_threshold(self, point: OperatingPoint) -> float:
        """A finite threshold of minimum cost, midway between the scores on either side of it."""
        return self._just_below(self.hull.thresholds[np.argmin(point.cost(self.hull.p_miss, self.hull.p_fa))])

    def eer_threshold(self) -> float:
        """The threshold at which the greater of the two error rates is least, midway between scores."""
        return self._just_below(self.targets[np.argmin(np.maximum(*self.error_rates(self.targets)))])

    def _just_below(self, vertex: float) -> float:
        """A finite threshold that makes the same decisions as `vertex`, and is no score."""
        if vertex <= (lowest := min(self.targets[0], self.nontargets[0])):
            return float(lowest - 1)
        below = max(
            scores[: np.searchsorted(scores, vertex)][-1:].max(initial=-np.inf)
            for scores in (self.targets, self.nontargets)
        )
        return float(below + 1 if vertex == np.inf else (below + vertex) / 2)

    def actual_dcf(self, point: OperatingPoint, threshold: float | None = None) -> float:
        """The cost at a threshold; by default the Bayes threshold, which takes scores as log-likelihood ratios."""
        return float(point.cost(*self.error_rates(np.array([point.threshold if threshold is None else threshold])))[0])

    def cllr(self) -> float:
        """The cost, in bits, of taking the scores as natural-log likelihood ratios."""
        return (_mean_softplus(self.targets, -1) + _mean_softplus(self.nontargets, 1)) / (2 * math.log(2))

    def min_cllr(self) -> float:
        """Cllr after the best monotonic calibration."""
        return float(hull_min_cllr(self.hull.p_miss[None], self.hull.p_fa[None])[0])

    def observed_llrs(self) -> tuple[Floats, Floats]:
        """That calibration, where both kinds of score occur: the edges of its steps, and the ratio between each two."""
        targets, nontargets = np.diff(self.hull.p_miss), -np.diff(self.hull.p_fa)
        mixed = np.flatnonzero((targets > 0) & (nontargets > 0))
        highest = max(self.targets[-1], self.nontargets[-1])
        edges = self.hull.thresholds[np.append(mixed, mixed[-1:] + 1)].clip(self.targets[0], highest)
        return edges, np.log(targets[mixed] / nontargets[mixed])


def require_both_kinds(targets: int, nontargets: int) -> None:
    if not targets or not nontargets:
        raise InputError(
            f"error rates need both kinds of trial, but there are {targets} target and {nontargets} nontarget trials"
        )


def hull_eer(p_miss: Floats, p_fa: Floats) -> Floats:
    """Where the convex hull of each row's ROC points crosses p_miss = p_fa. Rows run from (0, 1) to (1, 0)."""
    rows = np.arange(len(p_miss))
    gap = p_miss - p_fa
    # Start from a chord across the diagonal, and swap one end for the point furthest below it until none is.
    high = np.argmax(gap >= 0, axis=1)
    low = high - 1
    eer = np.empty(len(rows))
    while len(rows):
        rise = p_miss[rows, high] - p_miss[rows, low]
        fall = p_fa[rows, low] - p_fa[rows, high]
        prior = (fall / (rise + fall))[:, None]
        # At this prior, every point of the chord has the error rate of its crossing with the diagonal.
        error = p_fa[rows] + prior * gap[rows]
        eer[rows] = p_fa[rows, low] + prior[:, 0] * gap[rows, low]
        furthest = np.argmin(error, axis=1)
        below = error[np.arange(len(rows)), furthest] < eer[rows] - 1e-12
        beyond = gap[rows, furthest] >= 0
        low, high = np.where(beyond, low, furthest)[below], np.where(beyond, furthest, high)[below]
        rows = rows[below]
    return np.maximum(eer, 0)


def hull_min_cllr(p_miss: Floats, p_fa: Floats) -> Floats:
    """The minCllr of each row's ROC points. Each edge of their hull is one pool of adjacent violators."""
    moves = (np.diff(p_miss, prepend=-1) != 0) | (np.diff(p_fa, prepend=-1) != 0)
    rows, misses, false_alarms = np.nonzero(moves)[0], p_miss[moves], p_fa[moves]
    corners = _convex_corners(misses, false_alarms)
    shares = np.stack([np.diff(misses[corners]), -np.diff(false_alarms[corners])])
    is_mixed = (shares > 0).all(axis=0)  # which the step back to the start of the next row is not
    shares = shares[:, is_mixed]
    bits = (shares * np.log2(shares.sum(axis=0) / shares)).sum(axis=0) / 2
    return np.bincount(rows[corners[1:]][is_mixed], bits, len(p_miss)).astype(np.float64)


def softplus(values: Floats) -> Floats:
    return np.maximum(values, 0) + np.log(1 + np.exp(-np.abs(values)))


def _convex_corners(misses: Ints | Floats, false_alarms: Ints | Floats) -> Ints:
    """The points that are vertices of the convex hull, of one ROC or of several in a row. Counts keep this exact."""
    kept = np.arange(len(misses))
    while True:
        rise, fall = np.diff(misses[kept]), -np.diff(false_alarms[kept])
        restarts = rise < 0
        convex = (fall[:-1] * rise[1:] > fall[1:] * rise[:-1]) | restarts[:-1] | restarts[1:]
        if convex.all():
            return kept
        kept = kept[np.concatenate([[True], convex, [True]])]


def _mean_softplus(scores: Floats, sign: int) -> float:
    return sum(float(softplus(sign * scores[part]).sum()) for part in blocks(len(scores))) / len(scores)


def blocks(count: int) -> Iterator[slice]:
    """Parts of a long list that fit the processor's cache."""
    return (slice(start, start + SCORES_PER_BLOCK) for start in range(0, count, SCORES_PER_BLOCK))
