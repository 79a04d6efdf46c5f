"""Spectra of short frames, by an FFT that transforms many frames at once.

Library FFTs are slow to import and spend much of their time on overhead at these sizes. Here a tile of LANES frames
lies side by side in memory, so every butterfly, and every filter tap after it, is a plain vector operation.
"""

from functools import cache

import numpy as np

from sre.arrays import Floats, Ints
from sre.jit import kernel

LANES = 64
_POINT = 2 * LANES  # A complex point of a tile: the real parts, then the imaginary parts.
_QUARTER = np.float32(0.25)


class Spectra:
    """Turns blocks of frames, one in each column, into power or magnitude spectra. Each result overwrites the last."""

    def __init__(self, size: int, power: bool) -> None:
        self.size, self.power = size, power
        self._levels = np.empty((0, 0), np.float32)
        self._x, self._y = aligned_empty(2, size * LANES)

    def __call__(self, frames: Floats) -> Floats:
        """Bins x frames, for a whole multiple of LANES frames of `size` samples."""
        if self.size < 4 or self.size & (self.size - 1):
            return np.ascontiguousarray(np.abs(np.fft.rfft(frames, axis=0)) ** (1 + self.power))
        if self._levels.shape[1] != frames.shape[1]:
            self._levels = aligned_empty(self.size // 2 + 1, frames.shape[1])
        _powers(frames, *_plan(self.size), self._x, self._y, self._levels)
        return self._levels if self.power else np.sqrt(self._levels, out=self._levels)


def aligned_empty(rows: int, columns: int) -> Floats:
    """A matrix that starts on a cache line, so that no vector straddles two."""
    spare = np.empty(rows * columns + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][: rows * columns].reshape(rows, columns)


@cache
def _plan(size: int) -> tuple[Floats, Ints]:
    """The roots of unity, and where each bin ends up in a radix-4 transform of a half or a quarter of the size."""
    angles = -2 * np.pi * np.arange(size) / size
    places = np.zeros(1, np.int64)
    while 4 * len(places) <= size // 2:
        places = (4 * places + np.arange(4)[:, None]).ravel()
    return np.stack([np.cos(angles), np.sin(angles)], axis=1, dtype=np.float32), places


@kernel(fastmath=True)
def _powers(frames: Floats, roots: Floats, places: Ints, x: Floats, y: Floats, powers: Floats) -> None:
    """Even samples become real parts, and odd ones imaginary parts, of a complex transform of half the size.

    Unless that is a power of four, a radix-2 pass splits it into one for the even bins and one for the odd.
    """
    half, points = len(frames) // 2, len(places)
    parts = half // points
    for first in range(0, frames.shape[1], LANES):
        for part in range(parts):
            sign = np.float32(parts - 1 - 2 * part)
            for j in range(points):
                n, m = 2 * j, 2 * (j + half - points)
                p, q, r, s = frames[n, first:], frames[n + 1, first:], frames[m, first:], frames[m + 1, first:]
                cosine, sine, out = roots[n * part, 0], roots[n * part, 1], x[j * _POINT :]
                for i in range(LANES):
                    re, im = p[i] + sign * r[i], q[i] + sign * s[i]
                    out[i], out[LANES + i] = re * cosine - im * sine, re * sine + im * cosine
            source, target, done = x, y, np.int64(1)
            while done < points:
                _radix4(source, target, roots, points // 4, done)
                source, target, done = target, source, done * 4
            # Bins k and half - k of the real transform come from the same two points of the complex one.
            for k in range(part, half // 2 + 1, parts):
                mirror = (half - k) & (half - 1)
                a, b = source[places[k // parts] * _POINT :], source[places[mirror // parts] * _POINT :]
                cosine, sine, low, high = roots[k, 0], roots[k, 1], powers[k, first:], powers[half - k, first:]
                for i in range(LANES):
                    even_re, even_im = a[i] + b[i], a[LANES + i] - b[LANES + i]
                    odd_re, odd_im = a[LANES + i] + b[LANES + i], b[i] - a[i]
                    re, im = cosine * odd_re - sine * odd_im, cosine * odd_im + sine * odd_re
                    low[i] = _QUARTER * ((even_re + re) * (even_re + re) + (even_im + im) * (even_im + im))
                    high[i] = _QUARTER * ((even_re - re) * (even_re - re) + (even_im - im) * (even_im - im))


# Pease's form: every pass reads at fixed strides and writes in sequence, which lets LLVM vectorise the inner loops.


@kernel(fastmath=True)
def _radix4(source: Floats, target: Floats, roots: Floats, quarter: int, done: np.int64) -> None:
    spacing = len(roots) // (4 * quarter)
    for j in range(quarter):
        step = spacing * (j & -done)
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
