"""Choose utterances for subsets and for the parts of a split."""

import heapq
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path

from sre.data.key_lists import KeyLists
from sre.io.datadir import by_speaker, read_data_dir
from sre.io.fingerprints import fingerprint_of
from sre.io.lists import as_lengths


def durations(path: Path, lists: KeyLists) -> dict[str, float]:
    """Each utterance's length, from the directory's own lists or else the audio's headers; the mean where unknown."""
    if name := next((name for name in ("utt2dur", "utt2num_frames") if name in lists.lists), None):
        known = as_lengths(path / name, lists.lists[name])
    elif "wav.scp" in lists.lists:
        from sre.data.audio_check import AudioCheck

        utterances = read_data_dir(path)
        audio = AudioCheck({path.name: [u for u in utterances if u.end is None]})
        audio.read_headers()
        known = audio.durations(utterances)
    else:
        known = {}
    usual = statistics.fmean(known.values()) if known else 1.0
    return {key: known.get(key, usual) for key in sorted(lists.utt2spk)}


def balanced(groups: Sequence[Sequence[str]], length: Mapping[str, float], count: int) -> list[list[str]]:
    """Deal whole groups, the longest first, to whichever of `count` parts is the shortest so far."""
    parts: list[list[str]] = [[] for _ in range(count)]
    loads = [(0.0, 0, index) for index in range(count)]
    for total, group in sorted(((sum(length[key] for key in group), group) for group in groups), reverse=True):
        load, size, index = loads[0]
        parts[index] += group
        heapq.heapreplace(loads, (load + total, size + 1, index))
    return parts


def contiguous(groups: Sequence[Sequence[str]], count: int) -> list[list[str]]:
    """Cut the groups, in their order, into `count` parts of about as many members. Only the last parts may be empty."""
    parts: list[list[str]] = [[] for _ in range(count)]
    index, remaining = 0, sum(map(len, groups))
    for position, group in enumerate(groups):
        is_full = len(parts[index]) + len(group) / 2 > remaining / (count - index)
        if parts[index] and index + 1 < count and (is_full or len(groups) - position < count - index):
            remaining -= len(parts[index])
            index += 1
        parts[index] += group
    return parts


def spread(keys: Sequence[str], count: int) -> list[str]:
    """At most `count` keys, evenly spaced."""
    count = min(count, len(keys))
    return [keys[index * len(keys) // count] for index in range(count)]


def whole_speakers(utt2spk: Mapping[str, str], count: int) -> list[str]:
    """All utterances of as many speakers as it takes to reach `count`, in an order that looks random but is fixed."""
    chosen: list[str] = []
    groups = by_speaker(utt2spk)
    for speaker in sorted(groups, key=fingerprint_of):
        if len(chosen) < count:
            chosen += groups[speaker]
    return chosen
