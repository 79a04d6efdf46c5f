"""Which recordings hold the same sound, whatever their names. Only those that may have a twin are read in full."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
import soundfile
import xxhash

from sre.data.sources import named_paths
from sre.errors import InputError
from sre.io.decoding import decode

Item = TypeVar("Item")
Track = tuple[str, int]  # a wav.scp value, and a side

_GLIMPSE_BYTES, _GLIMPSE_FRAMES = 4096, 256
_BLOCK_BYTES = 1 << 20
_MOST_READINGS = 8  # A file that more commands read is an archive or a tool, not one recording.


def identify_tracks(
    owners: Mapping[Track, Collection[str]], seconds: Mapping[str, float], base: Path
) -> dict[Track, Hashable]:
    """Equal values for tracks with the same sound. `owners` holds the sets of each; no set is compared with itself."""
    named = {source: [os.path.join(base, word) for word in named_paths(source)] for source, _ in owners}
    original = _originals([path for path in set(chain.from_iterable(named.values())) if _is_readable_file(path)])
    words = {source: tuple(original.get(path, path) for path in paths) for source, paths in named.items()}
    identity: dict[Track, Hashable] = {(source, side): (words[source], side) for source, side in owners}

    def are_undecided(tracks: Collection[Track]) -> bool:
        return len({identity[t] for t in tracks}) > 1 and len({name for t in tracks for name in owners[t]}) > 1

    def form(track: Track) -> Hashable:
        """Commands that differ only in numbers pick different sides or times."""
        return tuple("" if word in original else re.sub(r"[\d.]+", "0", word) for word in words[track[0]])

    timed = [track for track in owners if track[0] in seconds]
    equally_long = filter(are_undecided, _alike(timed, lambda track: seconds[track[0]]))
    suspects = [tracks for group in equally_long for tracks in _alike(group, _glimpse_of_samples)]
    readers = defaultdict(list)
    for track in owners:
        for path in filter(original.__contains__, words[track[0]]):
            readers[path].append(track)
    suspects += [
        group for group in readers.values() if 1 < len(group) <= _MOST_READINGS and len({*map(form, group)}) > 1
    ]
    decoded = {identity[track]: track for tracks in filter(are_undecided, suspects) for track in tracks}
    digests = {name: _digest_of_samples(track) or name for name, track in decoded.items()}
    return {track: digests.get(name, name) for track, name in identity.items()}


def _alike(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """The groups of two or more with an equal key, other than None."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return [group for value, group in groups.items() if value is not None and len(group) > 1]


def _is_readable_file(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK)


def _originals(paths: Collection[str]) -> dict[str, str]:
    """For each file, the first with the same bytes."""
    groups = [sorted(paths)]
    for key in os.path.getsize, _glimpse_of_bytes, _digest_of_bytes:
        groups = [alike for group in groups for alike in _alike(group, key)]
    return {path: path for path in paths} | {path: group[0] for group in groups for path in group}


def _glimpse_of_bytes(path: str) -> int:
    with open(path, "rb", buffering=0) as file:
        return hash(os.pread(file.fileno(), _GLIMPSE_BYTES, os.path.getsize(path) // 2))


def _digest_of_bytes(path: str) -> bytes:
    digest = xxhash.xxh3_128()
    with open(path, "rb") as file:
        while block := file.read(_BLOCK_BYTES):
            digest.update(block)
    return digest.digest()


def _glimpse_of_samples(track: Track) -> int | None:
    """None for a file in which libsndfile cannot seek, such as shorten."""
    with suppress(soundfile.LibsndfileError), soundfile.SoundFile(os.fsencode(track[0])) as sound:
        sound.seek(sound.frames // 2)
        return hash(sound.read(_GLIMPSE_FRAMES, "float32", True)[:, min(track[1], sound.channels - 1)].tobytes())
    return None


def _digest_of_samples(track: Track) -> bytes | None:
    """None for silence, and for bad audio, which other checks report."""
    digest, is_silent = xxhash.xxh3_128(), True
    with suppress(InputError), decode(track[0]) as decoder:
        for block in decoder.blocks():
            samples = block[:, min(track[1], decoder.channels - 1)].astype(np.float32)
            digest.update(samples.tobytes())
            is_silent &= not samples.any()
        return None if is_silent else digest.digest()
    return None
