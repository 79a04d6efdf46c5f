"""Spectra of short frames, by an FFT that transforms many frames at once.

Library FFTs are slow to import and spend much of their time on overhead at these sizes. Here a tile of LANES frames
lies side by side in memory, so every butterfly, and every filter tap after it, is a plain vector operation.
"""

from functools import cache

import numpy as np

from sre.arrays import Floats, Ints
from sre.jit import kernel

LANES = 32
_POINT = 2 * LANES  # A complex point of a tile: the real parts, then the imaginary parts.


def spectral_levels(frames: Floats, power: bool) -> Floats:
    """The power or the magnitude spectrum of each frame. The result is in column order."""
    count, size = frames.shape
    if size < 4 or size & (size - 1):
        return np.abs(np.fft.rfft(frames)) ** (1 + power)
    levels = _aligned(size // 2 + 1, -(-count // LANES) * LANES)
    (roots, places), (x, y) = _plan(size), _aligned(2, size * LANES)
    _levels(frames, roots, places, power, x, y, levels)
    return levels[:, :count].T


def _aligned(rows: int, columns: int) -> Floats:
    """An empty matrix that starts on a cache line, so that no vector straddles two."""
    spare = np.empty(rows * columns + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][: rows * columns].reshape(rows, columns)


@cache
def _plan(size: int) -> tuple[Floats, Ints]:
    """The roots of unity, and where each bin of the half-size complex transform ends up."""
    angles = -2 * np.pi * np.arange(size) / size
    bins, places, span = np.arange(size // 2), np.zeros(size // 2, np.int64), size // 2
    while span > 1:
        radix = min(4, span)
        bins, places, span = bins // radix, places * radix + bins % radix, span // radix
    return np.stack([np.cos(angles), np.sin(angles)], axis=1, dtype=np.float32), places


@kernel(fastmath=True)
def _levels(frames: Floats, roots: Floats, places: Ints, power: bool, x: Floats, y: Floats, levels: Floats) -> None:
    last, size = len(frames) - 1, frames.shape[1]
    half = size // 2
    for first in range(0, len(frames), LANES):
        # Even samples become real parts, and odd ones imaginary parts.
        for lane in range(0, LANES, 4):
            t, columns = first + lane, x[lane:]
            p, q, r, s = (
                frames[min(t, last)],
                frames[min(t + 1, last)],
                frames[min(t + 2, last)],
                frames[min(t + 3, last)],
            )
            for i in range(size):
                at = i * LANES
                columns[at], columns[at + 1], columns[at + 2], columns[at + 3] = p[i], q[i], r[i], s[i]
        source, target, done = x, y, np.int64(1)
        while done * 4 <= half:
            _radix4(source, target, roots, half // 4, done)
            source, target, done = target, source, done * 4
        if done < half:
            _radix2(source, target, half // 2)
            source = target
        for k in range(half + 1):
            a, b = source[places[k % half] * _POINT :], source[places[(half - k) % half] * _POINT :]
            cosine, sine, row = roots[k, 0], roots[k, 1], levels[k, first:]
            for i in range(LANES):
                odd_re, odd_im = a[LANES + i] + b[LANES + i], b[i] - a[i]
                re = a[i] + b[i] + cosine * odd_re - sine * odd_im
                im = a[LANES + i] - b[LANES + i] + cosine * odd_im + sine * odd_re
                squared = np.float32(0.25) * (re * re + im * im)
                row[i] = squared if power else np.sqrt(squared)


# Pease's form: every pass reads at fixed strides and writes in sequence, which lets LLVM vectorise the inner loops.


@kernel(fastmath=True)
def _radix4(source: Floats, target: Floats, roots: Floats, quarter: int, done: np.int64) -> None:
    for j in range(quarter):
        step = 2 * (j & -done)
        c1, s1, c2, s2 = roots[step, 0], roots[step, 1], roots[2 * step, 0], roots[2 * step, 1]
        c3, s3 = roots[3 * step, 0], roots[3 * step, 1]
        a, b = source[j * _POINT :], source[(j + quarter) * _POINT :]
        c, d = source[(j + 2 * quarter) * _POINT :], source[(j + 3 * quarter) * _POINT :]
        out = target[4 * j * _POINT :]
        for i in range(LANES):
            k = LANES + i
            sum_re, sum_im, gap_re, gap_im = a[i] + c[i], a[k] + c[k], a[i] - c[i], a[k] - c[k]
            odd_re, odd_im, turn_re, turn_im = b[i] + d[i], b[k] + d[k], b[k] - d[k], d[i] - b[i]
            out[i], out[k] = sum_re + odd_re, sum_im + odd_im
            re, im = gap_re + turn_re, gap_im + turn_im
            out[_POINT + i], out[_POINT + k] = re * c1 - im * s1, re * s1 + im * c1
            re, im = sum_re - odd_re, sum_im - odd_im
            out[2 * _POINT + i], out[2 * _POINT + k] = re * c2 - im * s2, re * s2 + im * c2
            re, im = gap_re - turn_re, gap_im - turn_im
            out[3 * _POINT + i], out[3 * _POINT + k] = re * c3 - im * s3, re * s3 + im * c3


@kernel(fastmath=True)
def _radix2(source: Floats, target: Floats, half: int) -> None:
    """The last pass, which needs no rotation."""
    for j in range(half):
        a, b, out = source[j * _POINT :], source[(j + half) * _POINT :], target[2 * j * _POINT :]
        for i in range(_POINT):
            out[i], out[_POINT + i] = a[i] + b[i], a[i] - b[i]
