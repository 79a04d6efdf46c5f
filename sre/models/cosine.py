"""Cosine scoring."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sre.arrays import Floats
from sre.models.transforms import Transform, unit_length


@dataclass(frozen=True)
class Cosine:
    kind: ClassVar[str] = "cosine"
    transform: Transform

    @property
    def input_shape(self) -> tuple[int, ...]:
        return self.transform.input_shape

    def enroll(self, speakers: Sequence[Sequence[Floats]]) -> Floats:
        """The mean direction of each speaker's recordings."""
        groups = self.transform.extract_groups(speakers)
        return unit_length(np.array([unit_length(rows).sum(axis=0) for rows in groups]))

    def embed(self, tests: Sequence[Floats]) -> Floats:
        return unit_length(self.transform.extract(tests))
