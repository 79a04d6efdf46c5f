"""Spectra of short frames, by an FFT that transforms several frames at once.

Library FFTs are slow to import and spend much of their time on overhead at these sizes. Here a tile of LANES frames
lies side by side in memory, so every butterfly is a plain vector operation.
"""

import math
from functools import cache

import numpy as np

from sre.arrays import Floats, Ints
from sre.jit import LANES, kernel, simd

_POINT = 2 * LANES  # A complex point of a tile: the real parts, then the imaginary parts.


class Spectra:
    """Turns blocks of frames into power or magnitude spectra. Each result overwrites the last."""

    def __init__(self, size: int, power: bool) -> None:
        self.size, self.power = size, power
        self._levels = np.empty((0, 0, 0), np.float32)
        self._x, self._y = aligned_empty(2, size * LANES)

    def __call__(self, tiles: Floats) -> Floats:
        """From tiles x samples x LANES to tiles x bins x LANES."""
        if self.size < 4 or self.size & (self.size - 1):
            return np.ascontiguousarray(np.abs(np.fft.rfft(tiles, axis=1)) ** (1 + self.power))
        if len(self._levels) < len(tiles):
            self._levels = aligned_empty(len(tiles), self.size // 2 + 1, LANES)
        levels = self._levels[: len(tiles)]
        _powers(tiles, *_plan(self.size), self._x, self._y, levels)
        return levels if self.power else np.sqrt(levels, out=levels)


def aligned_empty(*shape: int) -> Floats:
    """An array that starts on a cache line, so that no vector straddles two."""
    spare = np.empty(math.prod(shape) + 16, np.float32)
    return np.ndarray(shape, np.float32, spare, -spare.ctypes.data % 64)


@cache
def _plan(size: int) -> tuple[Floats, Ints]:
    """The roots of unity, and where each bin of the half-size complex transform ends up."""
    angles = -2 * np.pi * np.arange(size) / size
    places = np.zeros(1, np.int64)
    while len(places) < size // 2:
        radix = min(4, size // 2 // len(places))
        places = (radix * places + np.arange(radix)[:, None]).ravel()
    return np.stack([np.cos(angles), np.sin(angles)], axis=1, dtype=np.float32), places * _POINT


@kernel
def _powers(tiles: Floats, roots: Floats, places: Ints, x: Floats, y: Floats, powers: Floats) -> None:
    """Even samples serve as real parts, and odd ones as imaginary parts, of a complex transform of half the size.

    The size is a power of two, at least 4. Nothing is padded.
    tiles: tiles x size x LANES
    roots, places: size x 2 and size / 2, from `_plan`
    x, y: scratch, size * LANES each
    powers: tiles x (size / 2 + 1) x LANES
    """
    half = len(places)
    for tile in range(len(tiles)):
        source, target, spare, done = tiles[tile].reshape(-1), x, y, np.int64(1)
        while done < half:
            if 4 * done <= half:
                _radix4(source, target, roots, half // 4, done)
            else:
                _radix2(source, target, half // 2)
            source, target, spare, done = target, spare, target, 4 * done
        # Bins k and half - k of the real transform come from the same two points of the complex one.
        for k in range(half // 2 + 1):
            a, b, cosine, sine = places[k], places[np.uint64(-k & (half - 1))], roots[k, 0], roots[k, 1]
            a_re, a_im = simd.load(source, a), simd.load(source, a + LANES)
            b_re, b_im = simd.load(source, b), simd.load(source, b + LANES)
            even_re, even_im, odd_re, odd_im = a_re + b_re, a_im - b_im, a_im + b_im, b_re - a_re
            re, im = cosine * odd_re - sine * odd_im, cosine * odd_im + sine * odd_re
            low = (even_re + re) * (even_re + re) + (even_im + im) * (even_im + im)
            high = (even_re - re) * (even_re - re) + (even_im - im) * (even_im - im)
            simd.store(powers, (tile * (half + 1) + k) * LANES, 0.25 * low)
            simd.store(powers, (tile * (half + 1) + half - k) * LANES, 0.25 * high)


# Pease's form: every pass reads at fixed strides and writes in sequence.


@kernel
def _radix4(source: Floats, target: Floats, roots: Floats, quarter: int, done: np.int64) -> None:
    """`source` and `target` are distinct, and hold 4 * quarter points each. `roots` is (8 * quarter) x 2."""
    gap = quarter * _POINT
    for j in range(quarter):
        at, out, step = j * _POINT, 4 * j * _POINT, np.uint64(2 * (j & -done))
        a_re, a_im = simd.load(source, at), simd.load(source, at + LANES)
        b_re, b_im = simd.load(source, at + gap), simd.load(source, at + gap + LANES)
        c_re, c_im = simd.load(source, at + 2 * gap), simd.load(source, at + 2 * gap + LANES)
        d_re, d_im = simd.load(source, at + 3 * gap), simd.load(source, at + 3 * gap + LANES)
        sum_re, sum_im, gap_re, gap_im = a_re + c_re, a_im + c_im, a_re - c_re, a_im - c_im
        odd_re, odd_im, turn_re, turn_im = b_re + d_re, b_im + d_im, b_im - d_im, d_re - b_re
        simd.store(target, out, sum_re + odd_re)
        simd.store(target, out + LANES, sum_im + odd_im)
        for number, re, im, root in (
            (1, gap_re + turn_re, gap_im + turn_im, step),
            (2, sum_re - odd_re, sum_im - odd_im, step + step),
            (3, gap_re - turn_re, gap_im - turn_im, step + step + step),
        ):
            cosine, sine = roots[root, 0], roots[root, 1]
            simd.store(target, out + number * _POINT, re * cosine - im * sine)
            simd.store(target, out + number * _POINT + LANES, re * sine + im * cosine)


@kernel
def _radix2(source: Floats, target: Floats, half: int) -> None:
    """The last pass, which needs no rotation. `source` and `target` are distinct, and hold 2 * half points each."""
    for j in range(half):
        for part in (0, LANES):
            a, b = simd.load(source, j * _POINT + part), simd.load(source, (j + half) * _POINT + part)
            simd.store(target, 2 * j * _POINT + part, a + b)
            simd.store(target, (2 * j + 1) * _POINT + part, a - b)
