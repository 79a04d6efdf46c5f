"""One discriminant weighting for all the blocks of a supervector.

A few hundred speakers cannot train a matrix on a whole supervector, but each of its blocks is an example of how the
feature dimensions vary within and between speakers.
"""

from collections.abc import Iterable

import numpy as np

from sre.arrays import Floats
from sre.errors import InputError
from sre.models.transforms.chain import BlockAffine
from sre.models.transforms.scatter import diagonalise

_LEAST_SPEAKER_VARIANCE = 1e-3


def fit_block_weighting(speakers: Iterable[Floats], block_size: int) -> BlockAffine:
    within, squares = np.zeros((2, block_size, block_size))
    total, repeated_total = np.zeros(()), np.zeros(())
    count = repeated = degrees_of_freedom = 0
    for rows in speakers:
        sums = rows.sum(axis=0, dtype=np.float64)
        total, count = total + sums, count + len(rows)
        if len(rows) > 1:
            mean = (sums / len(rows)).reshape(-1, block_size)
            blocks = rows.reshape(-1, block_size)
            square = blocks.T @ blocks
            squares += square
            within += square - len(rows) * mean.T @ mean
            repeated_total, repeated = repeated_total + sums, repeated + len(rows)
            degrees_of_freedom += len(rows) - 1
    if np.trace(within) <= 1e-5 * np.trace(squares):
        raise InputError("training needs a speaker with two different recordings")
    centre = (total / count).reshape(-1, block_size)
    cross = repeated_total.reshape(-1, block_size).T @ centre / repeated
    ratios, basis = diagonalise(within / degrees_of_freedom, squares / repeated - cross - cross.T + centre.T @ centre)
    variances = np.maximum(ratios - 1, _LEAST_SPEAKER_VARIANCE)
    # PLDA gives the product of two vectors' coordinates the weight v / (1 + 2v).
    matrix = basis * np.sqrt(variances / (1 + 2 * variances))
    return BlockAffine(centre.astype(np.float32), matrix.astype(np.float32))
