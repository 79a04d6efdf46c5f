"""A table to read, whether it lies on disk or a Python caller holds its arrays."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from sre.arrays import Floats
from sre.errors import InputError
from sre.io.fingerprints import check_fingerprint, table_fingerprint
from sre.io.models import Header
from sre.io.tables import TableWriter, open_table, read_table, require_keys


class Table(Mapping[str, Floats]):
    """Arrays by key, with the fingerprint of what made them, or "" if that is not known."""

    name: str  # For messages: a specifier, or the parameter that it was given as.
    fingerprint: str

    def records(self, keys: Collection[str] | None = None) -> Iterator[tuple[str, Floats]]:
        """One pass in the table's own order; with `keys`, only those, and all of them."""
        wanted = set(self if keys is None else keys)
        self.require(wanted)
        return ((key, self[key]) for key in self if key in wanted)

    def require(self, keys: Collection[str]) -> None:
        require_keys(self.name, self, keys)

    def check_reader(self, model: Header) -> None:
        """Refuse a model that was trained on the output of another front end or model."""
        check_fingerprint(self.name, self.fingerprint, model.built_on, model.path)

    def save(self, wspecifier: str) -> None:
        with TableWriter(str(wspecifier), self.fingerprint) as writer:
            for key, array in self.records():
                writer.write(key, array)


class DiskTable(Table):
    """`records` streams it, so a pipe that is not read by key first is never copied, and can be read only once."""

    def __init__(self, rspecifier: str) -> None:
        self.name, self.fingerprint = rspecifier, table_fingerprint(rspecifier)
        self._arrays: Mapping[str, Floats] | None = None

    def open(self) -> Mapping[str, Floats]:
        """Index it for reading by key."""
        if self._arrays is None:
            self._arrays = open_table(self.name)
        return self._arrays

    def __len__(self) -> int:
        return len(self.open())

    def __iter__(self) -> Iterator[str]:
        return iter(self.open())

    def __contains__(self, key: object) -> bool:
        return key in self.open()

    def __getitem__(self, key: str) -> Floats:
        return self.open()[key]

    def __repr__(self) -> str:
        return f"<table {self.name}>"

    def records(self, keys: Collection[str] | None = None) -> Iterator[tuple[str, Floats]]:
        return read_table(self.name, keys=keys) if self._arrays is None else super().records(keys)


class ArrayTable(Table):
    """Each array is fetched and checked when it is read, so a mapping that loads on demand is never held whole."""

    def __init__(self, arrays: Any, name: str, fingerprint: str = "") -> None:
        self._arrays, self.name, self.fingerprint = arrays, name, fingerprint
        self._keys = text_keys(arrays, name)

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __contains__(self, key: object) -> bool:
        return str(key) in self._keys

    def __getitem__(self, key: object) -> Floats:
        return as_floats(self._arrays[self._keys[str(key)]], f"{self.name}, key {key}")

    def __repr__(self) -> str:
        return f"<table of {len(self)} arrays>"

    def named(self, name: str) -> "ArrayTable":
        return ArrayTable(self._arrays, name, self.fingerprint)


TableLike = str | Mapping[Any, Any] | Sequence[Any] | np.ndarray


def as_table(given: TableLike, name: str) -> Table:
    """`name` is that of the caller's parameter."""
    if isinstance(given, str):
        return DiskTable(given)
    if isinstance(given, ArrayTable):
        return given.named(name)
    if isinstance(given, Table):
        return given
    if not isinstance(given, Mapping) and not is_sequence(given):
        raise InputError(
            f"{name}: expected a dict or a list of arrays, or a specifier such as 'scp:feats.scp', "
            f"not {type(given).__name__}"
        )
    return ArrayTable(given, name)


def is_sequence(given: object) -> bool:
    return isinstance(given, list | tuple | range) or (isinstance(given, np.ndarray) and given.ndim > 0)


def text_keys(items: Any, name: str) -> dict[str, Any]:
    """A mapping's keys, or a sequence's positions, by their text."""
    keys = {str(key): key for key in (items if isinstance(items, Mapping) else range(len(items)))}
    if len(keys) < len(items):
        raise InputError(f"{name}: two keys are the same as text; use strings as keys")
    return keys


def as_floats(given: Any, place: str, dtype: type = np.float32) -> Floats:
    """A vector or a matrix of finite numbers. Integers are refused: they are usually samples, labels or a mask."""
    try:
        array = np.asarray(given)
    except ValueError:
        raise InputError(f"{place}: its rows differ in length; give a vector or a matrix") from None
    if array.dtype.kind != "f":
        raise InputError(f"{place}: holds {array.dtype} values; give an array of floats")
    if array.ndim not in (1, 2):
        raise InputError(f"{place}: has shape {array.shape}; give a vector or a matrix for each recording")
    with np.errstate(over="ignore"):
        if not np.isfinite(array.astype(np.float32, copy=False)).all():
            raise InputError(f"{place}: holds NaN, infinity or a value too large for float32; check what made it")
    return array.astype(dtype, copy=False)
