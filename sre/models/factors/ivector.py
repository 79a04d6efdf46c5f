"""The i-vector extractor: factor analysis with every recording as a speaker of its own."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import ClassVar

import numpy as np

from sre.arrays import Floats
from sre.models.factors.subspace import Subspace
from sre.models.inputs import InputShape
from sre.models.protocols import Extractor


@dataclass(frozen=True)
class IvectorExtractor(Extractor):
    kind: ClassVar[str] = "ivector_extractor"

    loading: Floats  # T: Gaussians x features x rank, in the UBM's standard deviations

    @property
    def takes(self) -> InputShape:
        return InputShape.statistics(*self.loading.shape[:2])

    @cached_property
    def _subspace(self) -> Subspace:
        return Subspace(self.loading)

    def extract(self, inputs: Sequence[Floats]) -> Floats:
        """The i-vector of each recording's statistics."""
        return np.array(list(self.stream(inputs)), np.float32).reshape(len(inputs), self._subspace.rank)

    def stream(self, inputs: Iterable[Floats]) -> Iterator[Floats]:
        return chain.from_iterable(map(self._subspace.means, self._subspace.batches(inputs)))
