"""Fishvoice: PCA, within-speaker whitening, then a nonparametric between-speaker projection."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from sre.arrays import Floats
from sre.errors import InputError
from sre.models.scatter import Scatter, eigen, lowered, whitening
from sre.models.transforms import Affine


@dataclass(frozen=True)
class FishvoiceOptions:
    pca_dim: Annotated[int, "Dimensions kept by PCA; 0 keeps all that the data allows"] = 0
    dim: Annotated[int, "Dimensions kept at the end; 0 keeps nine tenths of those after PCA"] = 0
    neighbours: Annotated[int, "Nearest recordings of a speaker that make a local mean"] = 4
    exponent: Annotated[float, "How sharply the weights favour the boundaries between speakers"] = 2.0

    def __post_init__(self) -> None:
        if min(self.pca_dim, self.dim, self.exponent) < 0 or self.neighbours < 1:
            raise InputError("--pca-dim, --dim and --exponent cannot be negative, and --neighbours must be 1 or more")


def train_fishvoice(speakers: Sequence[Floats], options: FishvoiceOptions) -> Affine:
    scatter = Scatter.of(speakers)
    variances, components = eigen(scatter.total)
    possible = min(int((variances > 1e-9 * variances[0]).sum()), scatter.degrees_of_freedom)
    pca = components[:, : lowered("the PCA dimension", options.pca_dim or len(variances), possible)]
    white = pca @ whitening(pca.T @ scatter.within @ pca)
    between = boundary_scatter([(rows - scatter.mean) @ white for rows in speakers], options)
    dim = lowered("the Fishvoice dimension", options.dim or max(1, round(0.9 * len(between))), len(between))
    return Affine(scatter.mean, white @ eigen(between)[1][:, :dim])


def boundary_scatter(speakers: Sequence[Floats], options: FishvoiceOptions) -> Floats:
    """The sum, over each vector x and each other speaker, of w (x - m)(x - m)', m being a local mean of that speaker.

    With c = (1 at x, -1/K at each neighbour) this is X' (sum of w c c') X, so no outer product of vectors is formed.
    """
    vectors = np.concatenate(speakers)
    squares = np.einsum("ij,ij->i", vectors, vectors)
    distances = np.maximum(squares[:, None] + squares - 2 * vectors @ vectors.T, 0)
    np.fill_diagonal(distances, np.inf)
    edges = np.cumsum([0, *map(len, speakers)])
    spans = [slice(start, stop) for start, stop in itertools.pairwise(edges)]

    own = np.empty(len(vectors))  # Infinite for a speaker's only recording, which so gets no weight.
    for span, rows in zip(spans, speakers):
        own[span] = np.sort(distances[span, span], axis=1)[:, max(0, min(options.neighbours, len(rows) - 1) - 1)]

    mixing = np.zeros_like(distances)
    totals = np.zeros(len(vectors))
    for span, rows in zip(spans, speakers):
        count = min(options.neighbours, len(rows))
        nearest = np.argpartition(distances[:, span], count - 1, axis=1)[:, :count]
        other = np.take_along_axis(distances[:, span], nearest, axis=1).max(axis=1)
        with np.errstate(invalid="ignore"):
            ratio = np.nan_to_num(np.minimum(own, other) / np.maximum(own, other), nan=1) ** (options.exponent / 2)
        weights = ratio / (1 + ratio) * np.isfinite(own)
        weights[span] = 0
        shares = np.zeros((len(vectors), len(rows)))
        np.put_along_axis(shares, nearest, 1 / count, axis=1)
        weighted = weights[:, None] * shares
        totals += weights
        mixing[:, span] -= weighted
        mixing[span] -= weighted.T
        mixing[span, span] += shares.T @ weighted
    mixing[np.diag_indices(len(vectors))] += totals
    return vectors.T @ mixing @ vectors
