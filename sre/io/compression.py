"""Kaldi's compressed features, the record type CM: a byte for each value.

Each column is stored with its extremes and quartiles, which the codes 0, 64, 192 and 255 stand for. The codes between
them are evenly spaced.
"""

import struct
from collections.abc import Callable

import numpy as np

from sre.arrays import Floats

MIN_ROWS = 9  # For fewer, the quartiles would take more room than they save.

_HEADER = struct.Struct("<ffii")  # The least value, the range, rows and columns.
_STEPS = np.float32(65535)  # Quartiles are stored as 16-bit shares of the range.
_KNEES = np.array([0, 64, 192, 255])
_BLENDS = np.array([np.interp(np.arange(256), _KNEES, one) for one in np.eye(4)])


def compress(matrix: Floats) -> bytes:
    columns = np.ascontiguousarray(matrix.T, np.float32)
    rows = len(matrix)
    quartiles = np.sort(columns)[:, [0, rows // 4, 3 * (rows // 4), -1]]
    least = quartiles.min()
    span = quartiles.max() - least or 1 + abs(least)
    stored = ((quartiles - least) / span * _STEPS + np.float32(0.499)).astype(np.int64)
    # They must rise strictly.
    stored = np.minimum(np.maximum.accumulate(stored - np.arange(4), axis=1), 65532) + np.arange(4)
    knees = _knees(least, span, stored)[:, :, None]
    codes = np.full(columns.shape, 0.5, np.float32)
    for low, high, count in zip(knees.swapaxes(0, 1), knees.swapaxes(0, 1)[1:], np.diff(_KNEES).astype(np.float32)):
        shares = columns - low
        shares /= np.maximum(high - low, np.finfo(np.float32).tiny)  # Close quartiles may round to the same float.
        codes += count * np.clip(shares, 0, 1, out=shares)
    return _HEADER.pack(least, span, *matrix.shape) + stored.astype("<u2").tobytes() + codes.astype(np.uint8).tobytes()


def decompress(read: Callable[[int], bytes]) -> Floats:
    """`read` gives exactly so many of the bytes that follow the record's type."""
    least, span, rows, columns = _HEADER.unpack(read(_HEADER.size))
    stored = np.frombuffer(read(8 * columns), "<u2").reshape(columns, 4)
    codes = np.frombuffer(read(rows * columns), np.uint8).reshape(columns, rows)
    values = (_knees(np.float32(least), np.float32(span), stored) @ _BLENDS).astype(np.float32)
    return values.take(np.add(codes.T, 256 * np.arange(columns), order="C"))


def _knees(least: np.float32, span: np.float32, stored: np.ndarray) -> Floats:
    return least + stored.astype(np.float32) * (span / _STEPS)
