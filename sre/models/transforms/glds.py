"""The generalised linear discriminant sequence kernel: mean monomials up to third order, scaled by a diagonal R."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from sre.arrays import Floats, Ints
from sre.errors import InputError
from sre.models.inputs import InputShape
from sre.models.protocols import Extractor

MAX_DIMENSION = 128  # Expands to 366,145.
_BLOCK_FRAMES = 2048


@dataclass(frozen=True)
class Glds(Extractor):
    kind: ClassVar[str] = "glds"
    input_dim: int
    scale: Floats  # R to the power -1/2.

    @property
    def takes(self) -> InputShape:
        return InputShape.frames(self.input_dim)

    def extract(self, inputs: Sequence[Floats]) -> Floats:
        rows = np.zeros((len(inputs), len(self.scale)), np.float32)
        for row, frames in zip(rows, inputs):
            if len(frames):
                row[:] = sum_monomials(frames) * self.scale / len(frames)
        return rows


def fit_glds(recordings: Iterable[tuple[str, Floats]]) -> Glds:
    """R is the mean square of each monomial over the background frames, and a monomial's square is one of squares."""
    total, count, dim = np.zeros(()), 0, 0
    for key, frames in recordings:
        if not frames.size:
            continue
        if frames.ndim != 2 or dim not in (0, frames.shape[1]):
            raise InputError(f"{key} has shape {frames.shape}; expected feature matrices of one dimension")
        total, count, dim = total + sum_monomials(frames**2), count + len(frames), frames.shape[1]
    if not count:
        raise InputError("the background recordings hold no speech")
    return Glds(dim, np.sqrt(np.divide(count, total, out=np.zeros_like(total), where=total > 0)))


def sum_monomials(frames: Floats) -> Floats:
    """With z = [1, frame], the sums of z_i z_j z_k for i <= j <= k: one matrix product for each j."""
    if frames.shape[1] > MAX_DIMENSION:
        raise InputError(f"the features have {frames.shape[1]} dimensions; GLDS takes at most {MAX_DIMENSION}")
    size = frames.shape[1] + 1
    sums = np.zeros(len(_order(size)))
    for start in range(0, len(frames), _BLOCK_FRAMES):
        block = frames[start : start + _BLOCK_FRAMES]
        terms = np.ones((size, len(block)), np.float32)
        terms[1:] = block.T
        products = [
            (terms[: j + 1] * middle) @ terms[j:].T if 2 * j < size else terms[: j + 1] @ (terms[j:] * middle).T
            for j, middle in enumerate(terms)
        ]
        sums += np.concatenate(products, axis=None)
    return sums[_order(size)]


@cache
def _order(size: int) -> Ints:
    """Sorts the monomials by i, j and k, when they come by j, i and k."""
    return np.argsort(np.concatenate([np.arange(j + 1).repeat(size - j) for j in range(size)]), kind="stable")
