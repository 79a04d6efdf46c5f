"""The two shapes that a subsystem's models take. An input of all zeros means "no speech", and gives zeros."""

from collections.abc import Sequence
from typing import Protocol

from sre.arrays import Floats


class Extractor(Protocol):
    """Turns each recording's features, statistics or vector into something of a fixed size."""

    @property
    def input_dim(self) -> int:
        """The size of an input's last axis."""

    def extract(self, inputs: Sequence[Floats]) -> Floats:
        """One result for each input, stacked."""


class Backend(Protocol):
    """Turns speakers and tests into rows, so that a trial's score is the dot product of its two rows."""

    @property
    def input_dim(self) -> int:
        """The size of an input's last axis."""

    def enroll(self, speakers: Sequence[Sequence[Floats]]) -> Floats:
        """One row for each speaker, from all of that speaker's recordings."""

    def embed(self, tests: Sequence[Floats]) -> Floats:
        """One row for each test."""
