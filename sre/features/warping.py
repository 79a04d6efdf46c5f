"""Feature warping: each value becomes the normal quantile of its rank among its neighbours in time."""

from functools import lru_cache
from statistics import NormalDist

import numpy as np

from sre.arrays import Floats, Ints
from sre.jit import kernel

TILE_VALUES = 2048  # These values, their tallies and their neighbours stay in the level-1 cache.
NEIGHBOURS_AT_ONCE = 4


def warp(feats: Floats, window: int) -> Floats:
    """Warp every column over a centred window of frames, which stops at the ends. Ties share their mean rank."""
    count, dim = feats.shape
    result = np.empty((count, dim), np.float32)
    if feats.size == 0:
        return result
    size = min(window, count)
    before, after = size // 2, (size - 1) // 2
    # Continuing the first and the last window cyclically makes a plain sliding window hold the stopped one's values.
    padded = np.concatenate([feats[size - before : size], feats, feats[count - size :][:after]], dtype=np.float32)
    # A value ties with itself, which counts for nothing, so its own row can fill up the last group of neighbours.
    rows = np.concatenate([np.delete(np.arange(size), before), np.full((1 - size) % NEIGHBOURS_AT_ONCE, before)])
    tallies = np.empty(TILE_VALUES, np.int32)
    _warp(padded.ravel(), before * dim, rows * dim, _quantiles(size), tallies, result.ravel())
    return result


@lru_cache(maxsize=512)
def _quantiles(size: int) -> Floats:
    """The normal quantile of (rank - 1/2) / size, for the ranks 1, 1.5, ..., size."""
    quantile = NormalDist().inv_cdf
    return np.array([quantile(step / (2 * size)) for step in range(1, 2 * size)], np.float32)


@kernel
def _warp(padded: Floats, centre: int, offsets: Ints, quantiles: Floats, tallies: Ints, result: Floats) -> None:
    """Tally smaller minus larger neighbours. With the matrix flattened, one long SIMD loop serves all columns."""
    for start in range(0, len(result), len(tallies)):
        size = min(len(tallies), len(result) - start)
        values = padded[start + centre :]
        for i in range(size):
            tallies[i] = len(quantiles) // 2
        for k in range(0, len(offsets), NEIGHBOURS_AT_ONCE):
            a, b = padded[start + offsets[k] :], padded[start + offsets[k + 1] :]
            c, d = padded[start + offsets[k + 2] :], padded[start + offsets[k + 3] :]
            for i in range(size):
                value = values[i]
                smaller = (a[i] < value) + (b[i] < value) + (c[i] < value) + (d[i] < value)
                larger = (a[i] > value) + (b[i] > value) + (c[i] > value) + (d[i] > value)
                tallies[i] += smaller - larger
        warped = result[start:]
        for i in range(size):
            warped[i] = quantiles[tallies[i]]
