"""The two shapes that a subsystem's models take. An input of all zeros means "no speech", and gives zeros."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, runtime_checkable

from sre.arrays import Floats


class Extractor(Protocol):
    """Turns each recording's features, statistics or vector into something of a fixed size."""

    @property
    def input_dim(self) -> int:
        """The size of an input's last axis."""

    def extract(self, inputs: Sequence[Floats]) -> Floats:
        """One result for each input, stacked."""


@runtime_checkable
class Streaming(Protocol):
    """An extractor that is faster in batches of its own choice."""

    def stream(self, inputs: Iterable[Floats]) -> Iterator[Floats]:
        """The results of `extract`, one by one."""


class Backend(Protocol):
    """Turns speakers and tests into rows, so that a trial's score is the dot product of its two rows."""

    @property
    def input_dim(self) -> int:
        """The size of an input's last axis."""

    def enroll(self, speakers: Sequence[Sequence[Floats]]) -> Floats:
        """One row for each speaker, from all of that speaker's recordings."""

    def embed(self, tests: Sequence[Floats]) -> Floats:
        """One row for each test."""

    def looks_enrolled(self, rows: Floats) -> bool | None:
        """Whether `enroll` made these rows, which have its size and hold speech; None if they do not show it."""
