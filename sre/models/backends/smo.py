"""The dual of a support vector machine with a bias, for a few positives against a shared background.

The unknowns are the signed coefficients b = y * alpha, which sum to zero. The slope y - K b of the dual is the same,
and equal to the bias, for every coefficient that lies strictly between its bounds.
"""

import numpy as np

from sre.arrays import Floats, Ints, Mask
from sre.jit import kernel

TOLERANCE = 1e-5  # Tight, so that the path that rounding happens to take does not show in normalised scores.
_FIRST_CANDIDATES = 192
_LATER_CANDIDATES = 128
_MAX_ROUNDS = 200
_STEPS_PER_UNKNOWN = 200
_COLUMNS_AT_A_TIME = 512  # So many columns of the background stay in the cache for all speakers.

Index = int | np.int64  # numba would compile a kernel once more for a literal 0.


def solve(
    gram: Floats, cross: Floats, own: Floats, positive_cost: float, negative_costs: Floats
) -> tuple[Floats, float]:
    """The coefficients, positives first, and the bias.

    `gram` is the background's kernel, `cross` that of the positives with it, and `own` that among the positives.
    Few background vectors end as support vectors, so each round solves for these and the worst violators only.
    """
    positives = len(own)
    coefficients = np.zeros(positives + len(gram))
    slopes = np.concatenate([np.ones(positives), -np.ones(len(gram))])
    margins = np.where(negative_costs > 0, -cross.max(axis=0), np.inf).astype(np.float64)
    support, wanted = np.empty(0, np.int64), _FIRST_CANDIDATES
    tolerance = 1000 * TOLERANCE  # Precision is wasted until the set of support vectors has settled.
    for _ in range(_MAX_ROUNDS):
        nearest = margins.argpartition(min(wanted, len(margins) - 1))[:wanted]
        members = np.concatenate([support, nearest[margins[nearest] < np.inf]])
        members.sort()
        size = positives + len(members)
        scratch = np.empty((size, size), np.float32), np.zeros(size, bool), np.empty((6, size))
        bias = _optimise(
            gram, cross, own, members, positive_cost, negative_costs, tolerance, coefficients, slopes, *scratch
        )
        support = members[coefficients[positives:][members] != 0]
        violators = _check(
            gram, cross, members, support, negative_costs, coefficients, bias, tolerance, slopes, margins
        )
        if not violators and tolerance == TOLERANCE:
            break
        if violators < _LATER_CANDIDATES // 4:
            tolerance = TOLERANCE
        wanted = min(_LATER_CANDIDATES, violators + _LATER_CANDIDATES // 4)
    return coefficients, bias


def collapse(totals: Floats, background: Floats, coefficients: Floats) -> None:
    """totals += coefficients @ background, for coefficients that are mostly zero."""
    speakers, support = np.divmod(np.flatnonzero(coefficients != 0), len(background))
    _collapse(totals, background, support, np.searchsorted(speakers, np.arange(len(totals) + 1)), coefficients)


@kernel(fastmath=True)
def _collapse(totals: Floats, background: Floats, support: Ints, starts: Ints, coefficients: Floats) -> None:
    for first in range(0, background.shape[1], _COLUMNS_AT_A_TIME):
        for speaker in range(len(totals)):
            total = totals[speaker, first : min(first + _COLUMNS_AT_A_TIME, background.shape[1])]
            own = support[starts[speaker] : starts[speaker + 1]]
            _add_rows(total, background, first, own, coefficients[speaker])


@kernel(fastmath=True)
def _add_rows(total: Floats, matrix: Floats, first: Index, rows: Ints, weights: Floats) -> None:
    """total += weights[rows] @ matrix[rows, first:]. Four rows at a time overlap their waits for memory."""
    for i in range(0, len(rows) - 3, 4):
        a, b, c, d = weights[rows[i]], weights[rows[i + 1]], weights[rows[i + 2]], weights[rows[i + 3]]
        p, q = matrix[rows[i], first:], matrix[rows[i + 1], first:]
        r, s = matrix[rows[i + 2], first:], matrix[rows[i + 3], first:]
        for j in range(len(total)):
            total[j] += a * p[j] + b * q[j] + c * r[j] + d * s[j]
    for i in range(len(rows) // 4 * 4, len(rows)):
        a, p = weights[rows[i]], matrix[rows[i], first:]
        for j in range(len(total)):
            total[j] += a * p[j]


@kernel
def _check(
    gram: Floats,
    cross: Floats,
    members: Ints,
    support: Ints,
    costs: Floats,
    coefficients: Floats,
    bias: float,
    tolerance: float,
    slopes: Floats,
    margins: Floats,
) -> int:
    """Renew the slopes of the whole background, and the margins of its other vectors. Counts those that violate."""
    positives = len(cross)
    for k in range(len(gram)):
        margins[k] = 1
    for i in range(positives):
        for k in range(len(gram)):
            margins[k] += coefficients[i] * cross[i, k]
    _add_rows(margins, gram, np.int64(0), support, coefficients[positives:])
    background = slopes[positives:]
    for k in range(len(gram)):
        background[k] = -margins[k]
        margins[k] = background[k] - bias if costs[k] > 0 else np.inf
    for member in members:
        margins[member] = np.inf
    violators = 0
    for k in range(len(gram)):
        violators += margins[k] < -tolerance
    return violators


@kernel
def _fetch(gram: Floats, cross: Floats, own: Floats, members: Ints, part: Floats, fetched: Mask, i: Index) -> None:
    """Row i of the working set's kernel. Half of the rows are never needed."""
    positives, fetched[i] = len(own), True
    source, target = cross[i] if i < positives else gram[members[i - positives]], part[i, positives:]
    for j in range(positives):
        part[i, j] = own[i, j] if i < positives else cross[j, members[i - positives]]
    for j in range(len(members)):
        target[j] = source[np.uint64(members[j])]


@kernel(fastmath=True)
def _optimise(
    gram: Floats,
    cross: Floats,
    own: Floats,
    members: Ints,
    positive_cost: float,
    negative_costs: Floats,
    tolerance: float,
    coefficients: Floats,
    all_slopes: Floats,
    part: Floats,
    fetched: Mask,
    vectors: Floats,
) -> float:
    """Sequential minimal optimisation with second-order choice of pairs (Fan, Chen and Lin). Returns the bias."""
    size, positives = len(part), len(own)
    values, slopes, lower, upper = vectors[0], vectors[1], vectors[2], vectors[3]
    diagonal, merits = vectors[4], vectors[5]
    for k in range(positives):
        values[k], slopes[k] = coefficients[k], all_slopes[k]
        lower[k], upper[k], diagonal[k] = 0, positive_cost, own[k, k]
    for k in range(positives, size):
        member = members[k - positives]
        values[k], slopes[k] = coefficients[positives + member], all_slopes[positives + member]
        lower[k], upper[k], diagonal[k] = -negative_costs[member], 0, gram[member, member]
    first: Index = np.int64(0)
    highest = lowest = 0.0
    for _ in range(_STEPS_PER_UNKNOWN * size):
        rising, highest = first, -1e300
        for k in range(size):
            if slopes[k] > highest and values[k] < upper[k]:
                rising, highest = k, slopes[k]
        if not fetched[rising]:
            _fetch(gram, cross, own, members, part, fetched, rising)
        row = part[rising]
        for k in range(size):
            gap = highest - slopes[k] if values[k] > lower[k] else 0.0
            merits[k] = gap * abs(gap) / (abs(diagonal[rising] + diagonal[k] - 2.0 * row[k]) + 1e-9)
        falling, best = first, -1.0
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
        if not fetched[falling]:
            _fetch(gram, cross, own, members, part, fetched, falling)
        other = part[falling]
        for k in range(size):
            slopes[k] -= step * (np.float64(row[k]) - np.float64(other[k]))
    for k in range(size):
        place = k if k < positives else positives + members[k - positives]
        coefficients[place], all_slopes[place] = values[k], slopes[k]
    return (highest + lowest) / 2
