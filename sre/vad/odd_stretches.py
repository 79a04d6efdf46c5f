"""Limits the sway of any one short stretch, whatever the gate's classifier took it for.

Speech keeps returning to the same sounds, so the rest of a recording resembles any few seconds of it. A stretch that
nothing else resembles would move the feature means and fill Gaussians of its own, and so decide the score alone.
"""

import numpy as np

from sre.arrays import Floats, Ints, Mask
from sre.jit import kernel

LENGTHS = np.unique(np.round(3 * 1.3 ** np.arange(17)).astype(int))  # In steps: from 0.12 to 8 s.
LARGEST_SHARE = 0.4
MOST_STRETCHES = 4
RIDGE = 0.01
# The likeness that 97% of clean dev recordings exceed, by their steps of speech. Few steps are easy to tell apart.
FLOOR_STEPS, FLOOR_LIKENESS = (60, 100, 220, 300, 500, 800), (0, 0.08, 0.22, 0.3, 0.42, 0.52)


def odd_steps(cues: Floats, speech: Mask) -> Mask:
    """The steps from the start to the end of each stretch of `speech` that is unlike the rest of it."""
    odd = np.zeros(len(speech), bool)
    for _ in range(MOST_STRETCHES):
        steps = np.flatnonzero(speech & ~odd)
        if len(steps) <= FLOOR_STEPS[0]:
            break
        likeness, start, length = least_alike(cues.take(steps, axis=1))
        if likeness >= np.interp(len(steps), FLOOR_STEPS, FLOOR_LIKENESS):
            break
        if odd[speech].sum() + length > LARGEST_SHARE * speech.sum():
            break
        margin = max(2, length // 6)  # The true length lies between two that are tried.
        odd[steps[max(0, start - margin)] : steps[min(len(steps), start + length + margin) - 1] + 1] = True
    return odd


def least_alike(cues: Floats) -> tuple[float, int, int]:
    """The likeness, start and length of the stretch that a linear function of the cues best tells from the rest.

    Likeness is 1 - R² of the regression of "this step lies in the stretch" on the cues.
    """
    count = cues.shape[1]
    centred = cues - (cues @ np.full(count, 1 / count, np.float32))[:, None]
    covariance = centred @ centred.T / count + RIDGE * np.eye(len(cues), dtype=np.float32)
    whitening = np.zeros_like(covariance)
    _invert_root(covariance, whitening)
    lengths = LENGTHS[LARGEST_SHARE * count >= LENGTHS]
    explained, start, length = _best_stretch(centred.T @ whitening.T, lengths)
    return 1 - explained, start, length


@kernel(fastmath=True)
def _invert_root(matrix: Floats, inverse: Floats) -> None:
    """The inverse of the Cholesky factor, by Gram-Schmidt in the matrix's metric. LAPACK is slow at this size."""
    for i in range(len(matrix)):
        row, column = inverse[i], matrix[i]
        row[i], rest = 1, column[i]
        for j in range(i):
            earlier, share = inverse[j], np.float32(0)
            for k in range(len(row)):
                share += earlier[k] * column[k]
            for k in range(len(row)):
                row[k] -= share * earlier[k]
            rest -= share * share
        scale = np.float32(1 / np.sqrt(max(rest, RIDGE)))
        for k in range(len(row)):
            row[k] *= scale


@kernel(fastmath=True)
def _best_stretch(whitened: Floats, lengths: Ints) -> tuple[float, int, int]:
    """The highest R², with its start and length. The rows become their running sums."""
    count, dim = whitened.shape
    for t in range(1, count):
        for d in range(dim):
            whitened[t, d] += whitened[t - 1, d]
    best = 0.0, 0, 0
    for start in range(count):
        before = whitened[start - 1]  # The cues are centred, so the last sum is 0 and serves for the first start.
        for length in lengths:
            if start + length <= count:
                after, square = whitened[start + length - 1], np.float32(0)
                for d in range(dim):
                    square += (after[d] - before[d]) ** 2
                if square > best[0] * length * (count - length):
                    best = square / (length * (count - length)), start, length
    return best
