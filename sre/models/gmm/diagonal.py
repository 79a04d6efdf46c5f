"""Diagonal Gaussian mixtures and their Baum-Welch statistics."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from sre.arrays import Floats
from sre.errors import InputError
from sre.models.gmm.kernels import MAX_GAUSSIANS, whiten
from sre.models.gmm.posteriors import Aligner
from sre.models.inputs import InputShape
from sre.models.protocols import Extractor

MAX_DIM = 1024
BATCH_FRAMES = 16384  # aligned together, so that each shortlist serves many frames
BATCH_RECORDINGS = 32  # at most, so that their sums stay in the cache


@dataclass(frozen=True, eq=False)
class DiagGmm(Extractor):
    """A mixture of C Gaussians with diagonal covariances in F dimensions."""

    kind: ClassVar[str] = "diag_gmm"

    weights: Floats
    means: Floats
    variances: Floats
    exact: bool = False  # posteriors without Gaussian selection or pruning
    training_frames: int = 0  # in the list it was trained on; 0 if unknown

    def __post_init__(self) -> None:
        if self.means.ndim != 2 or (self.weights.shape, self.variances.shape) != (
            self.means.shape[:1],
            self.means.shape,
        ):
            raise InputError("the GMM's weights, means and variances disagree in size; train or import it again")
        check_size(*self.means.shape)
        finite = all(np.isfinite(values).all() for values in (self.weights, self.means, self.variances))
        if not (finite and self.weights.min() > 0 and self.variances.min() > 0):
            raise InputError("a GMM needs finite means and positive weights and variances; train or import it again")

    @property
    def num_gauss(self) -> int:
        return len(self.weights)

    @property
    def input_dim(self) -> int:
        return self.means.shape[1]

    @property
    def takes(self) -> InputShape:
        return InputShape.frames(self.input_dim)

    def with_exact_posteriors(self, exact: bool) -> Self:
        return replace(self, exact=exact)

    @cached_property
    def aligner(self) -> Aligner:
        return Aligner(self.weights, self.means, self.variances, self.exact)

    def log_likelihoods(self, frames: Floats) -> Floats:
        """ln p(x) of each frame."""
        self.check_frames(frames)
        return self.aligner.moments([frames], order=0)[1]

    def extract(self, inputs: Sequence[Floats]) -> Floats:
        """For each recording, the C x (1 + F) matrix [N | first-order statistics, centred and divided by sigma]."""
        return np.array(list(self.stream(inputs)), np.float32).reshape(len(inputs), self.num_gauss, 1 + self.input_dim)

    def stream(self, inputs: Iterable[Floats]) -> Iterator[Floats]:
        gain, shift = self._whitening
        for batch in _batches(inputs):
            for frames in batch:
                self.check_frames(frames)
            for sums in self.aligner.moments(batch, order=1)[0]:
                whitened = np.empty_like(gain)
                whiten(sums, gain, shift, whitened)
                yield whitened

    def check_frames(self, frames: Floats) -> None:
        if not self.takes.fits(frames):
            raise InputError(
                f"features of shape {frames.shape} do not fit a GMM of dimension {self.input_dim}; "
                "use the front end that it was trained on"
            )

    @cached_property
    def _whitening(self) -> tuple[Floats, Floats]:
        """Gain and shift from the aligner's [1, z] to each Gaussian's [1, (x - mean) / sigma]."""
        sigmas = np.sqrt(self.variances)
        gain = np.insert(self.aligner.scale / sigmas, 0, 1, axis=1)
        shift = np.insert((self.means - self.aligner.centre) / sigmas, 0, 0, axis=1)
        return gain.astype(np.float32), shift.astype(np.float32)


def _batches(recordings: Iterable[Floats]) -> Iterator[list[Floats]]:
    batch: list[Floats] = []
    for frames in recordings:
        batch.append(frames)
        if sum(map(len, batch)) >= BATCH_FRAMES or len(batch) == BATCH_RECORDINGS:
            yield batch
            batch = []
    if batch:
        yield batch


def check_size(num_gauss: int, dim: int) -> None:
    if not (1 <= num_gauss <= MAX_GAUSSIANS and 1 <= dim <= MAX_DIM):
        raise InputError(
            f"a GMM of {num_gauss} Gaussians in {dim} dimensions is not supported; "
            f"use 1 to {MAX_GAUSSIANS} Gaussians and 1 to {MAX_DIM} dimensions"
        )


def pool(gmms: Sequence[DiagGmm]) -> DiagGmm:
    """One mixture of all the Gaussians, in which every given mixture has the same total weight."""
    dims = sorted({gmm.input_dim for gmm in gmms})
    if len(dims) > 1:
        raise InputError(f"cannot pool GMMs of dimensions {dims}; train them on one front end")
    return DiagGmm(
        np.concatenate([gmm.weights for gmm in gmms]) / len(gmms),
        np.concatenate([gmm.means for gmm in gmms]),
        np.concatenate([gmm.variances for gmm in gmms]),
        training_frames=sum(gmm.training_frames for gmm in gmms),
    )
