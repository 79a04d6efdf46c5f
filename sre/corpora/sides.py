"""The speaker's side of those files of a corpus that have two channels and name no side."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from sre.arrays import Floats
from sre.corpora.catalogue import Entry
from sre.data.digests import file_version
from sre.errors import InputError
from sre.io.audio import read_audio
from sre.io.datadir import update_text
from sre.io.decoding import decode
from sre.progress import progress
from sre.vad.level import RATE
from sre.vad.stereo import speakers_channel

_REMEDY = "list the corpus in a CSV file with a side column of A or B"


def spoken_side(entry: Entry, channels: Floats) -> int:
    if entry.side or len(channels) == 1:
        return int(entry.side == "B")
    label = entry.path if entry.is_whole else f"{entry.path} from {entry.start:g} s"
    number, _ = speakers_channel(channels, entry.channel == "interview", label, _REMEDY)
    if number > 1:
        raise InputError(f"{entry.path}: the speech is on channel {number + 1}; give that channel alone")
    return number


def with_sides(entries: Sequence[Entry], memo: Path) -> tuple[list[Entry], list[str]]:
    """The entries whose side is clear, and what is wrong with the others. `memo` spares unchanged files."""
    known = json.loads(memo.read_text()) if memo.exists() else {}
    current, chosen, problems = {}, [], []
    channels_of = lru_cache(1)(_channels_of)  # The stretches of a file come in a row.
    for entry in progress(entries):
        if not entry.side:
            state = f"{file_version(entry.path)} {entry.channel} {entry.start} {entry.end} {entry.path}"
            try:
                current[state] = known[state] if state in known else _side_in(entry, channels_of(entry.path))
            except InputError as error:
                problems.append(str(error))
                continue
            entry = replace(entry, side="B") if current[state] else entry
        chosen.append(entry)
    update_text(memo, json.dumps(current, indent=0))
    return chosen, problems


def _channels_of(path: Path) -> Floats | None:
    """None for a single channel, which need not be decoded."""
    with decode(path) as decoder:
        if decoder.channels == 1:
            return None
    return read_audio(path, RATE).samples


def _side_in(entry: Entry, channels: Floats | None) -> int:
    return 0 if channels is None else spoken_side(entry, entry.stretch(channels, RATE))
