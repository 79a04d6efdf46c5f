"""Linear prediction by the autocorrelation method, and its cepstrum.

A frame is a column, so that each step of the recursions is a vector operation.
"""

import numpy as np

from sre.arrays import Floats
from sre.jit import LANES, kernel

MAX_REFLECTION = 0.999995  # Keeps the predictor stable, and its error positive, on pure tones.
MIN_POWER = 1e-20  # Digital silence gets a flat spectrum.
FRAMES_AT_ONCE = 128


def autocorrelate(tiles: Floats, length: int, lags: Floats, first: int) -> None:
    """Put the lags of tiles of frames of this length into the columns of `lags` from `first` on."""
    _autocorrelate(tiles, length, np.zeros(length + len(lags) + 3), np.empty(len(lags) + 3), lags, first)


def prediction_cepstra(lags: Floats, num_ceps: int) -> Floats:
    """Row 0 is the log of the prediction error."""
    cepstra = np.empty((num_ceps, lags.shape[1]), np.float32)
    predictor, block = np.zeros((2, max(len(lags), num_ceps), FRAMES_AT_ONCE))
    _levinson_cepstra(lags, predictor, block, np.empty(FRAMES_AT_ONCE), cepstra)
    cepstra[0] = np.log(np.maximum(cepstra[0], MIN_POWER))
    return cepstra


@kernel(fastmath=True)
def _autocorrelate(tiles: Floats, length: int, padded: Floats, sums: Floats, lags: Floats, first: int) -> None:
    for t in range(min(len(tiles) * LANES, lags.shape[1] - first)):
        for i in range(length):
            padded[i] = tiles[t // LANES, i, t % LANES]
        for lag in range(0, len(lags), 4):  # Four at a time share a load.
            later = padded[lag:]
            a = b = c = d = 0.0
            for i in range(length):
                a += padded[i] * later[i]
                b += padded[i] * later[i + 1]
                c += padded[i] * later[i + 2]
                d += padded[i] * later[i + 3]
            sums[lag], sums[lag + 1], sums[lag + 2], sums[lag + 3] = a, b, c, d
        for lag in range(len(lags)):
            lags[lag, first + t] = sums[lag]


@kernel(fastmath={"contract", "nnan", "nsz"})
def _levinson_cepstra(lags: Floats, predictor: Floats, block: Floats, total: Floats, cepstra: Floats) -> None:
    """Solve for A(z) = 1 + sum a_i z^-i, then for the cepstrum of 1/A(z). Row 0 of `cepstra` gets the error."""
    for first in range(0, lags.shape[1], len(total)):
        frames = range(min(len(total), lags.shape[1] - first))
        error, power = block[0], lags[0, first:]
        for t in frames:
            error[t] = max(power[t], MIN_POWER)
        for n in range(1, len(lags)):
            lag = lags[n, first:]
            for t in frames:
                total[t] = lag[t]
            for i in range(1, n):
                row, lag = predictor[i], lags[n - i, first:]
                for t in frames:
                    total[t] += row[t] * lag[t]
            for t in frames:
                total[t] = max(-MAX_REFLECTION, min(MAX_REFLECTION, -total[t] / error[t]))
                error[t] *= 1 - total[t] * total[t]
                predictor[n, t] = total[t]
            for i in range(1, n // 2 + 1):
                row, mirrored = predictor[i], predictor[n - i]
                if 2 * i == n:
                    for t in frames:
                        row[t] += total[t] * row[t]
                else:
                    for t in frames:
                        row[t], mirrored[t] = row[t] + total[t] * mirrored[t], mirrored[t] + total[t] * row[t]
        for n in range(1, len(cepstra)):
            for t in frames:
                total[t] = -predictor[n, t]
            for i in range(1, n):
                weight, row, earlier = (n - i) / n, predictor[i], block[n - i]
                for t in frames:
                    total[t] -= weight * row[t] * earlier[t]
            for t in frames:
                block[n, t] = total[t]
        for n in range(len(cepstra)):
            result = cepstra[n, first:]
            for t in frames:
                result[t] = block[n, t]
