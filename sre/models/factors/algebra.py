"""Float32 BLAS and LAPACK on packed symmetric matrices.

A symmetric R x R matrix is a row of R(R+1)/2 values in LAPACK's rectangular full packed form. Rows can be summed by
one matrix product, and LAPACK factorises and inverts them without unpacking.
"""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from math import isqrt

import numpy as np
import scipy
from threadpoolctl import ThreadpoolController

from sre.arrays import Floats, Ints


def packed_size(rank: int) -> int:
    return rank * (rank + 1) // 2


def rank_of(packed: Floats) -> int:
    return isqrt(2 * packed.shape[-1])


@cache
def diagonal_positions(rank: int) -> Ints:
    """Where the diagonal lies in a packed row."""
    return np.flatnonzero(scipy.linalg.lapack.strttf(np.eye(rank, dtype=np.float32))[0])


def zeros(shape: tuple[int, ...]) -> Floats:
    """Written at once: BLAS reads before it adds, which would make each of np.zeros' lazy pages fault twice."""
    return np.full(shape, 0, np.float32)


def unpack(packed: Floats) -> Floats:
    """The upper triangle as a square matrix, with zeros below it."""
    return scipy.linalg.lapack.stfttr(rank_of(packed), packed)[0]


def add_gram(packed: Floats, rows: Floats, keep: float = 1) -> None:
    """packed = keep x packed + rows' rows."""
    scipy.linalg.lapack.ssfrk(rows.shape[1], len(rows), 1.0, rows.T, keep, packed, overwrite_c=True)


def factorise(packed: Floats) -> bool:
    """Replace a matrix by its Cholesky factor; false if it is not positive definite."""
    return scipy.linalg.lapack.spftrf(rank_of(packed), packed, overwrite_a=True)[1] == 0


def solve(factor: Floats, rows: Floats) -> Floats:
    """rows x the inverse of the matrix whose Cholesky factor is given."""
    return scipy.linalg.lapack.spftrs(rank_of(factor), factor, rows.T)[0].T


def invert(factor: Floats) -> None:
    """Replace a Cholesky factor by the inverse of its matrix."""
    scipy.linalg.lapack.spftri(rank_of(factor), factor, overwrite_a=True)


def add_product(total: Floats, left: Floats, right: Floats) -> None:
    """total += left' right, without a temporary the size of total."""
    scipy.linalg.blas.sgemm(1.0, right.T, left.T, 1.0, total.T, trans_b=True, overwrite_c=True)


def one_thread() -> AbstractContextManager[object]:
    """For loops over small matrices, which threads only slow down."""
    pools = _thread_pools()
    return pools.limit(limits=1) if any(pool.num_threads > 1 for pool in pools.lib_controllers) else nullcontext()


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 - the controller sees only the libraries that are loaded already

    return ThreadpoolController()
