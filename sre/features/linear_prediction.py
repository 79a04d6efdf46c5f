"""Linear prediction by the autocorrelation method, and its cepstrum."""

import numpy as np

from sre.arrays import Floats
from sre.jit import kernel

MAX_REFLECTION = 0.999995  # Keeps the predictor stable, and its error positive, on pure tones.
MIN_POWER = 1e-20  # Digital silence gets a flat spectrum.
FRAMES_AT_ONCE = 256


def autocorrelate(frames: Floats, order: int) -> Floats:
    """Lags 0 to `order` of each frame, in double precision: band-limited speech makes the equations ill-conditioned."""
    padded = np.zeros(frames.shape[1] + order)
    lags = np.empty((len(frames), order + 1))
    _autocorrelate(frames, padded, lags)
    return lags


def prediction_cepstra(lags: Floats, num_ceps: int) -> Floats:
    """From frames x lags to frames x cepstra. Column 0 is the log of the prediction error."""
    order = lags.shape[1] - 1
    cepstra = np.empty((len(lags), num_ceps), np.float32, order="F")
    # Frames run along the rows of these, so that each step of the recursions is a vector operation.
    block = np.zeros((order + 1, FRAMES_AT_ONCE))
    predictor = np.zeros((max(order + 1, num_ceps), FRAMES_AT_ONCE))
    previous = np.empty_like(predictor)
    result = np.empty((num_ceps, FRAMES_AT_ONCE))
    for start in range(0, len(lags), FRAMES_AT_ONCE):
        rows = lags[start : start + FRAMES_AT_ONCE]
        block[:, : len(rows)] = rows.T
        _levinson_cepstra(block, predictor, previous, result)
        cepstra[start : start + len(rows)] = result[:, : len(rows)].T
    cepstra[:, 0] = np.log(np.maximum(cepstra[:, 0], MIN_POWER))
    return cepstra


@kernel(fastmath=True)
def _autocorrelate(frames: Floats, padded: Floats, lags: Floats) -> None:
    for t in range(len(frames)):
        for i in range(frames.shape[1]):
            padded[i] = frames[t, i]
        for lag in range(lags.shape[1]):
            total = 0.0
            for i in range(frames.shape[1]):
                total += padded[i] * padded[i + lag]
            lags[t, lag] = total


@kernel
def _levinson_cepstra(lags: Floats, predictor: Floats, previous: Floats, cepstra: Floats) -> None:
    """Solve for A(z) = 1 + sum a_i z^-i, then for the cepstrum of 1/A(z). Row 0 of `cepstra` gets the error."""
    frames = range(lags.shape[1])
    error = cepstra[0]
    for t in frames:
        error[t] = max(lags[0, t], MIN_POWER)
    for n in range(1, len(lags)):
        reflection = predictor[n]
        for t in frames:
            reflection[t] = lags[n, t]
        for i in range(1, n):
            for t in frames:
                previous[i, t] = predictor[i, t]
            for t in frames:
                reflection[t] += previous[i, t] * lags[n - i, t]
        for t in frames:
            reflection[t] = max(-MAX_REFLECTION, min(MAX_REFLECTION, -reflection[t] / error[t]))
            error[t] *= 1 - reflection[t] * reflection[t]
        for i in range(1, n):
            row, mirrored = predictor[i], previous[n - i]
            for t in frames:
                row[t] += reflection[t] * mirrored[t]
    for n in range(1, len(cepstra)):
        row = cepstra[n]
        for t in frames:
            row[t] = -predictor[n, t]
        for i in range(1, n):
            weight, earlier = (n - i) / n, cepstra[n - i]
            for t in frames:
                row[t] -= weight * predictor[i, t] * earlier[t]
