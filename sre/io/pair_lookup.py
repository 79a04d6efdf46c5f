"""Finding (model, test) pairs among millions of others."""

from collections.abc import Callable

import numpy as np

from sre.arrays import Ints

MAX_GRID_CELLS = 1 << 27
GRID_CELLS_PER_PAIR = 32


def pair_keys(model_index: Ints, test_index: Ints, tests: int) -> Ints:
    """Each pair's cell in a grid of models by `tests` tests."""
    keys = model_index.astype(np.int64)
    keys *= tests
    keys += test_index
    return keys


def row_finder(keys: Ints, cells: int) -> Callable[[Ints], Ints]:
    """A function that gives the row in `keys` of each wanted key, or -1. Both overwrite the keys they are given.

    Lists that fill a fair share of their grid are laid out on it; sparse ones are sorted.
    """
    if cells <= min(MAX_GRID_CELLS, GRID_CELLS_PER_PAIR * len(keys)):
        grid = np.full(cells, -1, np.int32)
        grid[keys] = np.arange(len(keys), dtype=np.int32)
        return grid.take
    sorted_keys, key_rows = sort_with_rows(keys)

    def find(wanted: Ints) -> Ints:
        # Sorted queries walk the keys once; unsorted ones would miss the cache at every step.
        wanted, wanted_rows = sort_with_rows(wanted)
        places = np.searchsorted(sorted_keys[:-1], wanted)
        rows = np.empty(len(wanted), np.int32)
        rows[wanted_rows] = np.where(sorted_keys[places] == wanted, key_rows[places], -1)
        return rows

    return find


def sort_with_rows(keys: Ints) -> tuple[Ints, Ints]:
    """The keys in rising order, and the row that each came from. Overwrites its argument."""
    row_bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + row_bits > 63:
        order = np.argsort(keys)
        return keys[order], order
    # Sorting values is several times faster than argsort, so each key carries its row in its low bits.
    rows = np.arange(len(keys), dtype=np.int32)
    keys <<= row_bits
    keys |= rows
    keys.sort()
    np.bitwise_and(keys, (1 << row_bits) - 1, out=rows, casting="unsafe")
    keys >>= row_bits
    return keys, rows
