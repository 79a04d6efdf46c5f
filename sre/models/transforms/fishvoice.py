"""Fishvoice: PCA, within-speaker whitening, then a nonparametric between-speaker projection."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from sre.arrays import Floats
from sre.errors import InputError, parameter
from sre.models.transforms.chain import Affine
from sre.models.transforms.scatter import Scatter, eigen, lowered, whitening

_ROWS_AT_A_TIME = 256


@dataclass(frozen=True)
class FishvoiceOptions:
    pca_dim: Annotated[int, "Dimensions kept by PCA; 0 keeps all that the data allows"] = 0
    dim: Annotated[int, "Dimensions kept at the end; 0 keeps nine tenths of those after PCA"] = 0
    neighbours: Annotated[int, "Nearest recordings of a speaker that make a local mean"] = 4
    exponent: Annotated[float, "How sharply the weights favour the boundaries between speakers"] = 2.0

    def __post_init__(self) -> None:
        if min(self.pca_dim, self.dim, self.exponent) < 0 or self.neighbours < 1:
            raise InputError(
                f"{parameter('pca_dim')}, {parameter('dim')} and {parameter('exponent')} cannot be negative, "
                f"and {parameter('neighbours')} must be 1 or more"
            )


def fit_fishvoice(speakers: Sequence[Floats], options: FishvoiceOptions) -> Affine:
    scatter = Scatter.of(speakers)
    variances, components = eigen(scatter.total)
    possible = min(int((variances > 1e-9 * variances[0]).sum()), scatter.degrees_of_freedom)
    pca = components[:, : lowered("the PCA dimension", options.pca_dim or len(variances), possible)]
    white = pca @ whitening(pca.T @ scatter.within @ pca)
    whitened = (np.concatenate(speakers) - scatter.mean) @ white
    between = boundary_scatter(np.split(whitened, np.cumsum(scatter.counts[:-1])), options)
    dim = lowered("the Fishvoice dimension", options.dim or max(1, round(0.9 * len(between))), len(between))
    return Affine(scatter.mean, white @ eigen(between)[1][:, :dim])


def boundary_scatter(speakers: Sequence[Floats], options: FishvoiceOptions) -> Floats:
    """The sum, over each vector x and each other speaker, of w (x - m)(x - m)', m being a local mean of that speaker.

    With c = (1 at x, -1/K at each neighbour) this is X' (sum of w c c') X, so no outer product of vectors is formed.
    The middle matrix is made a few rows at a time.
    """
    vectors = np.concatenate(speakers)
    own = np.concatenate([_own_distances(rows, options.neighbours) for rows in speakers])
    edges = np.cumsum([0, *map(len, speakers)])
    totals, half = np.zeros(len(vectors)), np.zeros((vectors.shape[1],) * 2)
    for group in np.array_split(np.arange(len(speakers)), min(len(speakers), 1 + len(vectors) // _ROWS_AT_A_TIME)):
        first, last = edges[group[0]], edges[group[-1] + 1]
        block = _squared_distances(vectors[first:last], vectors)
        for start, stop in zip(edges[group], edges[group + 1]):
            distances, count = block[start - first : stop - first], min(options.neighbours, stop - start)
            other = np.sort(distances, axis=0)[count - 1]
            with np.errstate(invalid="ignore"):
                ratio = np.nan_to_num(np.minimum(own, other) / np.maximum(own, other), nan=1) ** (options.exponent / 2)
            weights = ratio / (1 + ratio) * np.isfinite(own)
            weights[start:stop] = 0
            totals += weights
            nearer, tied = distances < other, distances == other  # Those tied share the places that are left.
            shares = (nearer + tied * ((count - nearer.sum(axis=0)) / tied.sum(axis=0))) / count
            mixing = np.multiply(shares, -weights, out=distances)
            mixing[:, start:stop] -= mixing @ shares.T / 2
        half += vectors[first:last].T @ (block @ vectors)
    return half + half.T + (vectors.T * totals) @ vectors


def _own_distances(rows: Floats, neighbours: int) -> Floats:
    """To each recording's last neighbour. Infinite for a speaker's only recording, which so gets no weight."""
    distances = _squared_distances(rows, rows)
    np.fill_diagonal(distances, np.inf)
    return np.sort(distances, axis=1)[:, max(0, min(neighbours, len(rows) - 1) - 1)]


def _squared_distances(rows: Floats, others: Floats) -> Floats:
    distances = -2 * rows @ others.T
    distances += np.vecdot(rows, rows)[:, None]
    distances += np.vecdot(others, others)
    return np.maximum(distances, 0, out=distances)
