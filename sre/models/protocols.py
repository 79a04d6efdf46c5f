"""The roles that a subsystem's models play. An input without frames, or of all zeros, means "no speech".

A model derives from its protocols, and so gets the methods that have a body here.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, Protocol

import numpy as np

from sre.arrays import Floats, Ints
from sre.errors import InputError
from sre.models.inputs import InputShape


class Reader(Protocol):
    @property
    @abstractmethod
    def takes(self) -> InputShape:
        """What it reads of each recording."""


class Extractor(Reader, Protocol):
    """Turns each recording's features, statistics or vector into something of a fixed size: zeros without speech."""

    @abstractmethod
    def extract(self, inputs: Sequence[Floats]) -> Floats:
        """One result for each input, stacked."""

    def stream(self, inputs: Iterable[Floats]) -> Iterator[Floats]:
        """The results of `extract` one by one, in bounded memory."""
        for batch in self.takes.batches(inputs, lambda array: array.nbytes):
            yield from self.extract(batch)


class Backend(Reader, Protocol):
    """Turns speakers into rows, and scores tests against them."""

    takes_cohort: ClassVar[bool] = False
    has_vectors: ClassVar[bool] = False

    @property
    @abstractmethod
    def row_dim(self) -> int:
        """The size of a speaker's row."""

    @abstractmethod
    def enroll(self, speakers: Sequence[Sequence[Floats]]) -> Floats:
        """One row for each speaker, from all of that speaker's recordings."""

    @abstractmethod
    def compare(
        self, models: Floats, tests: Sequence[Floats], model_index: Ints, test_index: Ints
    ) -> tuple[Floats, Floats | None]:
        """A raw score for each pair of indices, and the tests' rows if it has such."""

    def looks_enrolled(self, rows: Floats) -> bool | None:
        """Whether `enroll` made these rows, which have its size and hold speech; None if they do not show it."""
        return None

    def are_like_tests(self, rows: Floats, tests: Sequence[Floats]) -> bool:
        """Whether rows that pass for enrolled turn out, beside these tests, to be inputs too."""
        return False

    def check_models(self, models: Floats, row_dim: int) -> None:
        if models.shape[1] != row_dim:
            raise InputError(f"the models have {models.shape[1]} dimensions, and this back end's have {row_dim}")


class LinearBackend(Backend, Protocol):
    """Turns tests into rows too, so that a trial's score is the dot product of its two rows."""

    takes_cohort: ClassVar[bool] = True
    has_vectors: ClassVar[bool] = True
    is_symmetric: ClassVar[bool] = False  # A recording has the same row as a speaker and as a test.

    @abstractmethod
    def embed(self, tests: Sequence[Floats]) -> Floats:
        """One row for each test."""

    def vectors(self, inputs: Sequence[Floats]) -> Floats:
        """What stands for each recording outside this toolkit, where vectors are compared by cosine."""
        return self.embed(inputs)

    @property
    def row_dim(self) -> int:
        return self.embed([np.zeros(self.takes.sizes, np.float32)]).shape[1]

    def enroll_cohort(self, speakers: Sequence[Sequence[Floats]], names: Sequence[str]) -> Floats:
        """`enroll` for named speakers who may be in the back end's own training list."""
        return self.enroll(speakers)

    def compare(
        self, models: Floats, tests: Sequence[Floats], model_index: Ints, test_index: Ints
    ) -> tuple[Floats, Floats]:
        rows = self.embed(tests)
        self.check_models(models, rows.shape[1])
        used, position = np.unique(model_index, return_inverse=True)
        if 2 * len(used) > len(models):  # Copying most of the models would cost more than the spare products.
            return (models @ rows.T)[model_index, test_index], rows
        return (models[used] @ rows.T)[position, test_index], rows
