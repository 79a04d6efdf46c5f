"""Who speaks in which recordings, from a file or from Python."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sre.errors import InputError
from sre.io.datadir import by_speaker
from sre.io.lists import file_of, read_groups, read_lines, read_map
from sre.io.table_sources import Table, is_sequence
from sre.training.arguments import is_given, is_path, name_of
from sre.training.subsets import Groups


@dataclass(frozen=True)
class SpeakerList:
    name: str  # For messages: a file, or the parameter that it was given as.
    groups: Groups  # Sorted, so that no result depends on the order of a list.

    @property
    def utt2spk(self) -> dict[str, str]:
        owners: dict[str, str] = {}
        for speaker, keys in self.groups.items():
            for key in keys:
                if owners.setdefault(key, speaker) != speaker:
                    raise InputError(f"{self.name}: {key} is listed for both {owners[key]} and {speaker}; keep one")
        return owners


SpeakersLike = str | Path | SpeakerList | Mapping[Any, Any] | Sequence[Any] | np.ndarray
KeysLike = str | Path | Collection[Any]


def read_spk2utt(spk2utt: str | Path) -> SpeakerList:
    """The speakers of a spk2utt file. An utt2spk file needs no reading: give its path."""
    return SpeakerList(str(spk2utt), read_groups(spk2utt))


def as_speakers(given: SpeakersLike, name: str, table: Table) -> SpeakerList:
    """`name` is that of the caller's parameter. A sequence has a label for each record of `table`."""
    if isinstance(given, SpeakerList):
        return given
    groups = _groups(given, name, table)
    return SpeakerList(name_of(given, name), {speaker: sorted(groups[speaker]) for speaker in sorted(groups)})


def _groups(given: Any, name: str, table: Table) -> Groups:
    if is_path(given):
        return by_speaker(read_map(_utt2spk_file(given)))
    if is_sequence(given):
        if len(given) != len(table):
            raise InputError(f"{name}: {len(given)} labels for the {len(table)} recordings of {table.name}")
        given = dict(zip(table, given))
    elif not isinstance(given, Mapping):
        raise InputError(
            f"{name}: expected a dict from recording to speaker or from speaker to recordings, a list of labels or "
            f"an utt2spk file, not {type(given).__name__}"
        )
    elif given and all(is_sequence(keys) or isinstance(keys, set) for keys in given.values()):
        groups = {as_id(speaker, name): [as_id(key, name) for key in keys] for speaker, keys in given.items()}
        for speaker, keys in groups.items():
            if not keys or len(set(keys)) < len(keys):
                raise InputError(f"{name}, key {speaker}: list one or more recordings, each once")
        return groups
    return by_speaker({as_id(key, name): as_id(speaker, name) for key, speaker in given.items()})


def chosen_keys(utt2spk: KeysLike, table: Table) -> tuple[str, list[str]]:
    """The name and the sorted keys of an optional list of recordings; without one, those of the whole table."""
    if not is_given(utt2spk):
        return table.name, sorted(table)
    if is_path(utt2spk):
        keys = {line.split()[0] for _, line in read_lines(file_of(_utt2spk_file(utt2spk)))}
    elif isinstance(utt2spk, Collection):
        keys = {as_id(key, "utt2spk") for key in utt2spk}
    else:
        raise InputError(f"utt2spk: expected the keys of some recordings, or a file, not {type(utt2spk).__name__}")
    table.require(keys)
    return name_of(utt2spk, "utt2spk"), sorted(keys)


def as_id(given: object, name: str) -> str:
    if not isinstance(given, str | int | np.integer | os.PathLike):
        raise InputError(f"{name}: {given!r:.40} cannot name a recording or a speaker; use strings or integers")
    return str(given)


def _utt2spk_file(path: str | Path) -> str | Path:
    return Path(path, "utt2spk") if os.path.isdir(path) else path
