"""The parts of the AMR encoder that feed its two detectors (3GPP TS 26.090): a high-pass and open-loop pitch."""

from typing import NamedTuple

import numpy as np

from sre.arrays import Floats, Ints, Mask
from sre.jit import LANES, kernel, simd

FRAME, HALF = 160, 80
DELAY = 40  # The encoder looks this far ahead of the frame that it codes.
HISTORY = 80  # Zeros before the signal, for the first LPC window.
WINDOW, ORDER = 240, 10
MIN_LAG, MAX_LAG = 20, 143
LAG_RANGES = ((80, 143), (40, 79), (20, 39))
PERIODIC = 0.65

LPC_WINDOW = np.concatenate(
    [0.54 - 0.46 * np.cos(2 * np.pi * np.arange(200) / 399), np.cos(2 * np.pi * np.arange(40) / 159)]
).astype(np.float32)
LAG_WINDOW = np.exp(-0.5 * (2 * np.pi * 60 * np.arange(ORDER + 1) / 8000) ** 2)


class Pitch(NamedTuple):
    """What the analysis of each 20 ms frame tells the detectors."""

    lags: Ints  # [frames, 2]: the best lag of each half.
    tones: Mask  # [frames, 2]: whether some lag predicts the half well.
    periodic: Mask  # Whether the best lags predict the whole frame well.
    complexity: Floats  # The highest correlation of the high-passed signal, from 0 to 1.


def preprocess(samples: Floats) -> Floats:
    """HISTORY zeros, then the 13-bit, high-passed and halved signal, completed to whole frames."""
    signal = np.zeros(HISTORY + -(-len(samples) // FRAME) * FRAME, np.float32)
    body = signal[HISTORY : HISTORY + len(samples)]
    np.clip(samples, -32768, 32767, out=body)
    body *= 1 / 8
    np.floor(body, out=body)
    body *= 8
    _high_pass(signal[HISTORY:])
    return signal


@kernel(fastmath={"contract"})
def _high_pass(signal: Floats) -> None:
    x1 = x2 = y1 = y2 = 0.0
    for n in range(len(signal)):
        x = float(signal[n])
        # The offset keeps the decay in digital silence away from denormal numbers, which are slow.
        y = (1899 / 4096 * (x - 2 * x1 + x2) + 1e-12 - 3733 / 4096 * y2) + 7807 / 4096 * y1
        signal[n] = y
        x1, x2, y1, y2 = x, x1, y, y1


def analyse_pitch(signal: Floats) -> Pitch:
    frames = len(signal) // FRAME
    lags, tones = np.empty((frames, 2), np.int32), np.empty((frames, 2), bool)
    pitch = Pitch(lags, tones, np.empty(frames, bool), np.empty(frames))
    single, double = np.zeros((4, MAX_LAG + FRAME), np.float32), np.zeros((2, ORDER + 1))
    _analyse(signal, *pitch, *single, *double)
    return pitch


@kernel(fastmath=True)
def _analyse(
    signal: Floats,
    lags: Ints,
    tones: Mask,
    periodic: Mask,
    complexity: Floats,
    windowed: Floats,
    weighted: Floats,
    correlations: Floats,
    taps: Floats,
    autocorrelation: Floats,
    predictor: Floats,
) -> None:
    for frame in range(len(lags)):
        window = signal[frame * FRAME : frame * FRAME + WINDOW]
        _predict(window, windowed, autocorrelation, predictor)
        _weight(window, predictor, taps, weighted)
        total_correlation = total_energy = 0.0
        for half in range(2):
            start = MAX_LAG + half * HALF
            _correlate(weighted, start, windowed, correlations)
            lag, energy, tone = _best_lag(weighted, start, correlations)
            lags[frame, half], tones[frame, half] = lag, tone
            total_correlation += correlations[lag]
            total_energy += energy
        periodic[frame] = total_correlation > PERIODIC * total_energy
        complexity[frame] = _complexity(weighted, MAX_LAG + HALF, correlations)


@kernel
def _correlate(weighted: Floats, start: int, backwards: Floats, correlations: Floats) -> None:
    """Of the half that begins at `start` with the signal before it, by lag.

    weighted: at least start + HALF, with start >= MAX_LAG; the spare lags below MIN_LAG stay within that
    backwards: scratch, at least the number of lags rounded up to a multiple of 4 * LANES
    correlations: at least MAX_LAG + 1
    """
    for first in range(0, MAX_LAG - MIN_LAG + 1, 4 * LANES):
        a = b = c = d = simd.filled(0)
        for n in range(start, start + HALF):
            sample, at = weighted[np.uint64(n)], n - MAX_LAG + first
            a, b = a + sample * simd.load(weighted, at), b + sample * simd.load(weighted, at + LANES)
            c, d = c + sample * simd.load(weighted, at + 2 * LANES), d + sample * simd.load(weighted, at + 3 * LANES)
        for number, sums in enumerate((a, b, c, d)):
            simd.store(backwards, first + number * LANES, sums)
    for lag in range(MIN_LAG, MAX_LAG + 1):
        correlations[lag] = backwards[MAX_LAG - lag]


@kernel(fastmath=True)
def _dot(values: Floats, first: int, second: int, count: int) -> np.float32:
    total = np.float32(0)
    for n in range(count):  # Unsigned indices spare the test for negative ones, so the loop vectorises.
        total += values[np.uint64(first + n)] * values[np.uint64(second + n)]
    return total


@kernel(fastmath=True)
def _predict(window: Floats, windowed: Floats, autocorrelation: Floats, predictor: Floats) -> None:
    """The coefficients of A(z), by Levinson's recursion."""
    for n in range(WINDOW):
        windowed[n] = window[n] * LPC_WINDOW[n]
    for lag in range(ORDER + 1):  # `windowed` ends in zeros.
        autocorrelation[lag] = _dot(windowed, 0, lag, WINDOW) * LAG_WINDOW[lag]
    error = max(autocorrelation[0] * 1.0001, 1.0)
    for order in range(1, ORDER + 1):
        residual = autocorrelation[order]
        for i in range(1, order):
            residual += predictor[i] * autocorrelation[order - i]
        reflection = -residual / error
        for i in range(1, order // 2 + 1):
            low, high = predictor[i], predictor[order - i]
            predictor[i], predictor[order - i] = low + reflection * high, high + reflection * low
        predictor[order] = reflection
        error *= 1 - reflection * reflection


@kernel(fastmath=True)
def _weight(window: Floats, predictor: Floats, taps: Floats, weighted: Floats) -> None:
    """Shift `weighted` by a frame, and append the delayed frame filtered by A(z/0.94) / A(z/0.6)."""
    start = WINDOW - DELAY - FRAME
    for n in range(MAX_LAG):
        weighted[n] = weighted[FRAME + n]
    for n in range(FRAME):
        weighted[MAX_LAG + n] = window[start + n]
    zero_scale = pole_scale = 1.0
    for i in range(1, ORDER + 1):
        zero_scale, pole_scale = zero_scale * 0.94, pole_scale * 0.6
        zero, taps[i] = np.float32(predictor[i] * zero_scale), predictor[i] * pole_scale
        for n in range(FRAME):
            weighted[MAX_LAG + n] += zero * window[np.uint64(start + n - i)]
    for n in range(MAX_LAG, MAX_LAG + FRAME):
        value = weighted[n]
        for i in range(ORDER, 0, -1):
            value -= taps[i] * weighted[np.uint64(n - i)]
        weighted[n] = value if abs(value) > 1e-3 else 0


@kernel(fastmath=True)
def _best_lag(weighted: Floats, start: int, correlations: Floats) -> tuple[int, float, bool]:
    """The winning lag, the energy of the signal at that lag, and whether any range holds a tone."""
    best_lag, best_score, best_energy, tone = 0, 0.0, 0.0, False
    for shortest, longest in LAG_RANGES:
        lag, peak = shortest, correlations[shortest]
        for candidate in range(shortest + 1, longest + 1):
            if correlations[np.uint64(candidate)] > peak:
                lag, peak = candidate, correlations[np.uint64(candidate)]
        energy = float(_dot(weighted, start - lag, start - lag, HALF))
        tone |= energy > 0 and peak > PERIODIC * energy
        score = peak / np.sqrt(energy) if energy > 0 else 0.0
        if best_lag == 0 or score > 0.85 * best_score:
            best_lag, best_score, best_energy = lag, score, energy
    return best_lag, best_energy, tone


@kernel(fastmath=True)
def _complexity(weighted: Floats, start: int, correlations: Floats) -> float:
    peak = np.float32(0)
    for lag in range(MIN_LAG + 1, MAX_LAG):
        peak = max(peak, abs(correlations[lag] + correlations[lag] - correlations[lag - 1] - correlations[lag + 1]))
    energy = 2 * abs(_dot(weighted, start, start, HALF) - _dot(weighted, start, start - 1, HALF))
    return min(1.0, float(peak / energy)) if energy > 0 else 0.0
