"""Nuisance attribute projection: the directions in which a speaker's own vectors vary most."""

from collections.abc import Callable, Iterable

import numpy as np

from sre.arrays import Floats
from sre.errors import InputError
from sre.models.transforms.chain import Nap
from sre.models.transforms.scatter import eigen, lowered

_EXTRA_DIRECTIONS = 16
_NEGLIGIBLE = 1e-6  # A variance, relative to the largest.

Batches = Iterable[list[Floats]]  # Each batch holds some speakers' rows.


def fit_nap(read: Callable[[], Batches], corank: int, passes: int) -> Nap:
    """Subspace iteration on the within-speaker scatter. It walks the data `passes` times and never holds it."""
    random = np.random.default_rng(0)
    basis: Floats | None = None
    total, count = np.zeros(()), 0
    for number in range(passes):
        product = np.zeros((), np.float32)
        for speakers in read():
            deviations = np.concatenate(speakers)
            if number == 0:
                total, count = total + deviations.sum(axis=0, dtype=np.float64), count + len(deviations)
            for rows in np.split(deviations, np.cumsum([len(rows) for rows in speakers[:-1]], dtype=int)):
                rows -= rows.mean(axis=0)
            if basis is None:
                basis = random.standard_normal((corank + corank // 4 + _EXTRA_DIRECTIONS, deviations.shape[1]), "f4")
            product = product + (basis @ deviations.T) @ deviations
        if not product.any():
            raise InputError("NAP needs a speaker with two different recordings")
        basis = _orthonormal_rows(product)
    assert basis is not None
    directions = basis[: lowered("the NAP corank", corank, min(len(basis), basis.shape[1] - 1))]
    return Nap((total / count).astype(np.float32), directions, np.ones(len(directions), np.float32))


def _orthonormal_rows(rows: Floats) -> Floats:
    """The right singular vectors, largest first."""
    rows = rows.astype(np.float64)
    squares, vectors = eigen(rows @ rows.T)
    kept = squares > _NEGLIGIBLE**2 * squares[0]
    return ((vectors[:, kept] / np.sqrt(squares[kept])).T @ rows).astype(np.float32)
