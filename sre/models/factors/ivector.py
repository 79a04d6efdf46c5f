"""The i-vector extractor: factor analysis with every recording as a speaker of its own."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import ClassVar

import numpy as np

from sre.arrays import Floats
from sre.models.factors.subspace import Subspace


@dataclass(frozen=True)
class IvectorExtractor:
    kind: ClassVar[str] = "ivector_extractor"

    loading: Floats  # T: Gaussians x features x rank, in the UBM's standard deviations

    @property
    def input_shape(self) -> tuple[int, ...]:
        return len(self.loading), self.loading.shape[1] + 1

    @cached_property
    def _subspace(self) -> Subspace:
        return Subspace(self.loading)

    def extract(self, inputs: Sequence[Floats]) -> Floats:
        """The i-vector of each recording's statistics."""
        return np.array(list(self.stream(inputs)), np.float32).reshape(len(inputs), self._subspace.rank)

    def stream(self, inputs: Iterable[Floats]) -> Iterator[Floats]:
        return chain.from_iterable(map(self._subspace.means, self._subspace.batches(inputs)))
