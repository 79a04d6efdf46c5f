"""A model with its lineage, as the trainers give and take it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from sre.errors import InputError
from sre.io.models import Stored, fingerprint_of_model, load_model, save_model
from sre.training.arguments import is_path

Model = TypeVar("Model", covariant=True)


@dataclass(frozen=True, eq=False, repr=False)
class Trained(Generic[Model]):
    model: Model
    built_on: str = ""  # The fingerprint of the table that the model reads; for a cohort, of its back end.

    @classmethod
    def of(cls, stored: Stored[Model]) -> Self:
        trained = cls(stored.model, stored.built_on)
        vars(trained)["fingerprint"] = stored.fingerprint
        return trained

    @cached_property
    def fingerprint(self) -> str:
        """That of the model's file, and so of the tables that it makes."""
        return fingerprint_of_model(self.model, self.built_on)

    def save(self, path: Path | str) -> None:
        """Write the file that the programs read. It replaces any that is there, whole or not at all."""
        vars(self)["fingerprint"] = save_model(Path(path), self.model, self.built_on)

    def __repr__(self) -> str:
        return f"<trained {type(self.model).__name__}>"


ModelLike = Path | str | Trained[Any]


def as_stored(given: ModelLike, name: str, *classes: type[Any], mapped: bool = False) -> Stored[Any]:
    """A model of one of these classes. In messages, one that has no file goes by `name`, the caller's parameter."""
    if is_path(given):
        return load_model(Path(given), *classes, mapped=mapped)
    trained = given if isinstance(given, Trained) else Trained(given)
    if not isinstance(trained.model, classes):
        wanted = " or ".join(each.__name__ for each in classes)
        raise InputError(f"{name}: expected a trained {wanted}, or its file, not {type(trained.model).__name__}")
    return Stored(Path(name), trained.model.kind, trained.fingerprint, trained.built_on, trained.model)


def finish(trained: Trained[Model], save_to: Path | None, checkpoint: Path | None) -> Trained[Model]:
    """The checkpoint goes only once the model is safe."""
    if save_to:
        trained.save(save_to)
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    return trained
