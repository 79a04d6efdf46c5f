"""The dual of a support vector machine with a bias, for a few positives against a shared background.

The unknowns are the signed coefficients b = y * alpha, which sum to zero. The slope y - K b of the dual is the same,
and equal to the bias, for every coefficient that lies strictly between its bounds.
"""

import numpy as np

from sre.arrays import Floats, Ints
from sre.jit import kernel

TOLERANCE = 1e-5  # Tight, so that the path that rounding happens to take does not show in normalised scores.
_FIRST_CANDIDATES = 192
_LATER_CANDIDATES = 128
_MAX_ROUNDS = 200
_STEPS_PER_UNKNOWN = 200


def solve(
    gram: Floats, cross: Floats, own: Floats, positive_cost: float, negative_costs: Floats
) -> tuple[Floats, float]:
    """The coefficients, positives first, and the bias.

    `gram` is the background's kernel, `cross` that of the positives with it, and `own` that among the positives.
    Few background vectors end as support vectors, so each round solves for these and the worst violators only.
    """
    positives = len(own)
    lower = np.concatenate([np.zeros(positives), -negative_costs])
    upper = np.concatenate([np.full(positives, positive_cost), np.zeros(len(gram))])
    coefficients = np.zeros(len(lower))
    slopes = np.concatenate([np.ones(positives), -np.ones(len(gram))])
    usable = np.flatnonzero(negative_costs > 0)
    members = usable[_smallest(-cross.max(axis=0)[usable], _FIRST_CANDIDATES)]
    tolerance = 1000 * TOLERANCE  # Precision is wasted until the set of support vectors has settled.
    for _ in range(_MAX_ROUNDS):
        members.sort()
        chosen = np.concatenate([np.arange(positives), positives + members])
        part = np.empty((len(chosen), len(chosen)), np.float32)
        part[:positives] = np.hstack([own, cross[:, members]])
        part[positives:, :positives] = part[:positives, positives:].T
        _gather(gram, members, part)
        values, part_slopes = coefficients[chosen], slopes[chosen]
        bias = _optimise(part, values, part_slopes, lower[chosen], upper[chosen], tolerance)
        coefficients[chosen] = values
        slopes[:positives] = part_slopes[:positives]
        slopes[positives:] = -1 - np.dot(values[:positives], cross)
        add_rows(slopes[positives:], gram, members, -values[positives:])

        outside = np.ones(len(gram), bool)
        outside[members] = False
        margins = np.where(outside & (negative_costs > 0), slopes[positives:] - bias, np.inf)
        violators = int((margins < -tolerance).sum())
        if not violators and tolerance == TOLERANCE:
            break
        if violators < _LATER_CANDIDATES // 4:
            tolerance = TOLERANCE
        nearest = _smallest(margins, min(_LATER_CANDIDATES, violators + _LATER_CANDIDATES // 4))
        members = np.concatenate([members[values[positives:] != 0], nearest[np.isfinite(margins[nearest])]])
    return coefficients, bias


def _smallest(values: Floats, count: int) -> Ints:
    return np.argpartition(values, min(count, len(values) - 1))[:count]


@kernel
def _gather(gram: Floats, members: Ints, part: Floats) -> None:
    first = len(part) - len(members)
    for i in range(len(members)):
        source, target = gram[members[i]], part[first + i, first:]
        for j in range(len(members)):
            target[j] = source[np.uint64(members[j])]


@kernel(fastmath=True)
def add_rows(total: Floats, matrix: Floats, members: Ints, weights: Floats) -> None:
    """total += weights @ matrix[members], without reading the rows whose weight is zero."""
    for i in range(len(members)):
        weight, row = weights[i], matrix[members[i]]
        if weight != 0:
            for j in range(len(total)):
                total[j] += weight * row[j]


@kernel(fastmath=True)
def _optimise(gram: Floats, values: Floats, slopes: Floats, lower: Floats, upper: Floats, tolerance: float) -> float:
    """Sequential minimal optimisation with second-order choice of pairs (Fan, Chen and Lin). Returns the bias."""
    size = len(values)
    diagonal = np.empty(size)
    for k in range(size):
        diagonal[k] = gram[k, k]
    merits = np.empty(size)
    highest = lowest = 0.0
    for _ in range(_STEPS_PER_UNKNOWN * size):
        rising, highest = 0, -1e300
        for k in range(size):
            if slopes[k] > highest and values[k] < upper[k]:
                rising, highest = k, slopes[k]
        row = gram[rising]
        for k in range(size):
            gap = highest - slopes[k] if values[k] > lower[k] else 0.0
            merits[k] = gap * abs(gap) / (abs(diagonal[rising] + diagonal[k] - 2.0 * row[k]) + 1e-9)
        falling, best = 0, -1.0
        for k in range(size):
            if merits[k] > best:
                falling, best = k, merits[k]
        lowest = slopes[falling] if best > 0 else highest
        if highest - lowest < tolerance:
            break
        curvature = abs(diagonal[rising] + diagonal[falling] - 2.0 * row[falling]) + 1e-9
        step = min((highest - lowest) / curvature, upper[rising] - values[rising], values[falling] - lower[falling])
        values[rising] = upper[rising] if step == upper[rising] - values[rising] else values[rising] + step
        values[falling] = lower[falling] if step == values[falling] - lower[falling] else values[falling] - step
        other = gram[falling]
        for k in range(size):
            slopes[k] -= step * (np.float64(row[k]) - np.float64(other[k]))
    return (highest + lowest) / 2
