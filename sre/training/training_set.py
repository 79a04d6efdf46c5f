"""Labelled vectors from which a transform or a back end is trained."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

from sre.arrays import Floats
from sre.errors import InputError
from sre.io.fingerprints import table_fingerprint
from sre.io.lists import read_groups
from sre.io.models import Stored, load_model, save_model
from sre.io.tables import open_table, require_keys
from sre.models.transforms.chain import Transform
from sre.models.transforms.scatter import Scatter
from sre.system.table_batches import batches, checked
from sre.training.selection import Groups

log = logging.getLogger(__name__)
Result = TypeVar("Result")

TransformOption = Annotated[Path | None, "Apply this transform first; the output model includes it"]
ShrinkageOption = Annotated[float, "From 0 to 1: how far the within-speaker covariance moves towards the identity"]


def require_fraction(**options: float) -> None:
    for name, value in options.items():
        if not 0 <= value <= 1:
            raise InputError(f"--{name}={value}: expected a number from 0 to 1")


def require_positive(**options: float) -> None:
    for name, value in options.items():
        if value <= 0:
            raise InputError(f"--{name.replace('_', '-')}={value}: expected a number above 0")


def grouped_inputs(
    stored: Stored[Any], rspecifier: str, table: Mapping[str, Floats], groups: Mapping[str, Sequence[str]]
) -> Iterator[tuple[list[str], list[list[Floats]]]]:
    """Batches of names and, for each name, its recordings as inputs to the model."""
    require_keys(rspecifier, table, [key for keys in groups.values() for key in keys])
    records = ((name, [checked(stored, rspecifier, key, table[key]) for key in keys]) for name, keys in groups.items())
    return batches(stored.model, records, lambda arrays: sum(array.nbytes for array in arrays))


class TrainingSet:
    """The recordings of a spk2utt list, streamed through an optional transform. Those without speech are left out."""

    def __init__(
        self,
        spk2utt: str,
        rspecifier: str,
        transform: Path | Stored[Transform] | None,
        choose: Callable[[Groups], Groups] = dict,
    ) -> None:
        self.name, self.rspecifier = spk2utt, rspecifier
        self.groups = choose(read_groups(spk2utt))
        self.table = open_table(rspecifier)
        if not self.groups or not self.table:
            raise InputError(f"{rspecifier if self.groups else spk2utt} is empty; there is nothing to train on")
        if transform:
            self.stored = transform if isinstance(transform, Stored) else load_model(transform, Transform)
            self.stored.check_input(rspecifier)
        else:
            first = next(iter(self.table.values()))
            if first.ndim != 1:
                raise InputError(f"{rspecifier} holds matrices; give vectors, or a --transform that makes them")
            self.stored = Stored(Path("the first vector"), Transform.kind, "", "", Transform(first.shape))
        self.transform = self.stored.model
        self.built_on = table_fingerprint(rspecifier) or self.stored.built_on

    def batches(self) -> Iterator[dict[str, Floats]]:
        """Some speakers at a time, each with a matrix of vectors."""
        for names, inputs in grouped_inputs(self.stored, self.rspecifier, self.table, self.groups):
            if batch := {name: rows for name, rows in zip(names, self.transform.extract_groups(inputs)) if len(rows)}:
                yield batch

    def speakers(self) -> Iterator[Floats]:
        return (rows for batch in self.batches() for rows in batch.values())

    def scatter(self) -> Scatter:
        return self.fit(Scatter.of, self.speakers())

    def fit(self, train: Callable[..., Result], *arguments: Any) -> Result:
        """Call a trainer. It knows no files, so its complaints are given the list's name."""
        try:
            return train(*arguments)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    def save(self, path: Path, model: Any) -> None:
        save_model(path, model, self.built_on)
        log.info("Trained on %d recordings of %d speakers", sum(map(len, self.groups.values())), len(self.groups))
