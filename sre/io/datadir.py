"""Kaldi data directories, read into and written from lists of utterances."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from sre.errors import InputError, first_few
from sre.io.lists import read_groups, read_lengths, read_lines, read_map
from sre.io.streams import write_text

CHANNEL_NAMES = {name: name for name in ("landline", "cellular", "tel", "mic", "interview")}
GENDER_NAMES = {"m": "m", "f": "f", "male": "m", "female": "f"}
SIDE_NAMES = {"a": 0, "b": 1, "1": 0, "2": 1}
TO_THE_END = -1


@dataclass(frozen=True, slots=True)
class Utterance:
    """A stretch of one side of a recording. An empty channel or gender is unknown."""

    key: str
    speaker: str
    recording: str
    source: str  # the wav.scp value: a path, or a command that ends in "|"
    start: float = 0.0
    end: float | None = None
    side: int = 0
    channel: str = ""
    gender: str = ""
    augment: str = ""


@dataclass(frozen=True, slots=True)
class Segment:
    recording: str
    start: float = 0.0
    end: float | None = None
    side: int | None = None


def read_data_dir(path: Path | str) -> list[Utterance]:
    """The utterances of a data directory, validated and sorted by key."""
    path = Path(path)
    require_files(path, "wav.scp", "utt2spk")
    sources = read_map(path / "wav.scp", rest=True)
    speakers = read_map(path / "utt2spk")
    if (path / "segments").exists():
        segments, audio_list = read_segments(path / "segments"), "segments"
        _require_listed(path, "segments", {segment.recording for segment in segments.values()}, "wav.scp", sources)
    else:
        segments, audio_list = {key: Segment(key) for key in sources}, "wav.scp"
    _require_listed(path, "utt2spk", speakers, audio_list, segments)
    _require_listed(path, audio_list, segments, "utt2spk", speakers)
    _check_spk2utt(path, speakers)

    channels = _read_choices(path / "utt2channel", CHANNEL_NAMES)
    genders = _read_choices(path / "spk2gender", GENDER_NAMES)
    sides = _read_sides(path / "reco2file_and_channel")
    augments = read_map(path / "utt2augment", rest=True) if (path / "utt2augment").exists() else {}
    utterances = []
    for key in sorted(speakers):
        segment = segments[key]
        utterance = Utterance(
            key=key,
            speaker=speakers[key],
            recording=segment.recording,
            source=sources[segment.recording],
            start=segment.start,
            end=segment.end,
            side=sides.get(segment.recording, 0) if segment.side is None else segment.side,
            channel=channels.get(key, ""),
            gender=genders.get(speakers[key], ""),
            augment=augments.get(key, ""),
        )
        utterances.append(utterance)
    return utterances


def write_data_dir(path: Path | str, utterances: Iterable[Utterance], labels: Mapping[str, str] | None = None) -> None:
    """Write a data directory. Unchanged files are left alone, and optional files that would be empty are removed.

    `labels` gives the second column of reco2file_and_channel, where that is not the recording's own id.
    """
    path = Path(path)
    ordered = sorted(utterances, key=lambda utterance: utterance.key)
    _check_writable(path, ordered)
    sources = _one_value_each(path / "wav.scp", ((u.recording, u.source) for u in ordered))
    # A recording's first utterance names its side; any other side goes in the fifth column of segments.
    sides = {u.recording: min(u.side, 1) for u in reversed(ordered)}
    is_segmented = any(u.key != u.recording or u.start or u.end is not None or u.side > 1 for u in ordered)
    files_and_sides = {r: f"{(labels or {}).get(r, r)} {'AB'[side]}" for r, side in sides.items()}
    optional = {
        "segments": {u.key: _segment_text(u, sides[u.recording]) for u in ordered} if is_segmented else {},
        "reco2file_and_channel": files_and_sides if labels or any(sides.values()) else {},
        "spk2gender": _one_value_each(path / "spk2gender", ((u.speaker, u.gender) for u in ordered if u.gender)),
        "utt2channel": {u.key: u.channel for u in ordered if u.channel},
        "utt2augment": {u.key: u.augment for u in ordered if u.augment},
    }
    update_map(path / "wav.scp", sources)
    write_speaker_lists(path, {u.key: u.speaker for u in ordered})
    for name, mapping in optional.items():
        if mapping:
            update_map(path / name, mapping)
        else:
            (path / name).unlink(missing_ok=True)


def read_file_labels(path: Path) -> dict[str, str]:
    """The file that reco2file_and_channel names for each recording, as NIST's score records need it."""
    path = path / "reco2file_and_channel"
    return {key: rest.split()[0] for key, rest in read_map(path, rest=True).items()} if path.exists() else {}


def read_durations(path: Path) -> dict[str, float]:
    """The seconds of those utterances that utt2dur lists."""
    return read_lengths(path / "utt2dur") if (path / "utt2dur").exists() else {}


def write_speaker_lists(path: Path, utt2spk: Mapping[str, str]) -> None:
    """Write utt2spk and its inverse, spk2utt."""
    update_map(path / "utt2spk", utt2spk)
    update_map(path / "spk2utt", {speaker: " ".join(sorted(keys)) for speaker, keys in by_speaker(utt2spk).items()})


def by_speaker(utt2spk: Mapping[str, str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, speaker in utt2spk.items():
        groups[speaker].append(key)
    return dict(groups)


def update_map(path: Path, mapping: Mapping[str, str]) -> None:
    """Write a list sorted by key, unless the file holds it already."""
    update_text(path, "".join(f"{key} {mapping[key]}\n" for key in sorted(mapping)))


def update_text(path: Path, text: str) -> None:
    """Write a file unless it holds the text already, so that its age says when it last changed."""
    if not path.is_file() or path.read_bytes() != text.encode(errors="surrogateescape"):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, text)


def require_files(path: Path, *names: str) -> None:
    if not path.is_dir():
        raise InputError(f"{path}: no such directory; a data directory holds at least {' and '.join(names)}")
    if missing := [name for name in names if not (path / name).exists()]:
        raise InputError(f"{path}: no {' or '.join(missing)}; a data directory holds at least {' and '.join(names)}")


def read_segments(path: Path) -> dict[str, Segment]:
    segments: dict[str, Segment] = {}
    for number, line in read_lines(path):
        key, *fields = line.split()
        place = f"{path}, line {number}"
        if key in segments:
            raise InputError(f"{place}: duplicate key {key}; give each utterance one line")
        try:
            recording, start, end = fields[0], float(fields[1]), float(fields[2])
            (side,) = [int(field) for field in fields[3:]] if fields[3:] else [None]
        except (IndexError, ValueError):
            raise InputError(
                f"{place}: cannot read '{line}'; write 'utterance recording start end', in seconds such as 1.5"
            ) from None
        if not (0 <= start < math.inf and (start < end < math.inf or end == TO_THE_END)):
            raise InputError(f"{place}: {key} runs from {start} to {end} s; times must satisfy 0 <= start < end")
        if side is not None and side < 0:
            raise InputError(f"{place}: {key} names channel {side}; the fifth column counts from 0")
        segments[key] = Segment(recording, start, None if end == TO_THE_END else end, side)
    return segments


def _segment_text(utterance: Utterance, usual_side: int) -> str:
    end = TO_THE_END if utterance.end is None else float(utterance.end)
    text = f"{utterance.recording} {float(utterance.start)} {end}"
    return text if utterance.side == usual_side else f"{text} {utterance.side}"


def _read_choices(path: Path, choices: Mapping[str, str]) -> dict[str, str]:
    if not path.exists():
        return {}
    values = read_map(path)
    for key, value in values.items():
        if value.lower() not in choices:
            raise InputError(f"{path}, key {key}: unknown value '{value}'; use one of {', '.join(choices)}")
    return {key: choices[value.lower()] for key, value in values.items()}


def _read_sides(path: Path) -> dict[str, int]:
    if not path.exists():
        return {}
    sides = {}
    for recording, rest in read_map(path, rest=True).items():
        fields = rest.split()
        if len(fields) != 2 or fields[1].lower() not in SIDE_NAMES:
            raise InputError(f"{path}, key {recording}: cannot read '{rest}'; write 'recording file A' or '... B'")
        sides[recording] = SIDE_NAMES[fields[1].lower()]
    return sides


def _require_listed(path: Path, name: str, keys: Collection[str], other_name: str, other: Collection[str]) -> None:
    if missing := sorted(key for key in keys if key not in other):
        raise InputError(
            f"{path / name}: {len(missing)} of its ids are not in {other_name} ({first_few(missing)}); "
            "add them there, or drop them with utils/fix_data_dir.sh"
        )


def _check_spk2utt(path: Path, utt2spk: Mapping[str, str]) -> None:
    if not (path / "spk2utt").exists():
        return
    listed = {(key, speaker) for speaker, keys in read_groups(path / "spk2utt").items() for key in keys}
    if differing := sorted({key for key, _ in listed ^ utt2spk.items()}):
        raise InputError(
            f"{path / 'spk2utt'}: disagrees with utt2spk on {len(differing)} utterances ({first_few(differing)}); "
            "delete it, or rebuild it with utils/fix_data_dir.sh"
        )


def _one_value_each(path: Path, pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    values: dict[str, str] = {}
    for key, value in pairs:
        if values.setdefault(key, value) != value:
            raise InputError(f"{path}: {key} would be both '{values[key]}' and '{value}'; correct or rename one")
    return values


def _check_writable(path: Path, ordered: list[Utterance]) -> None:
    for previous, utterance in pairwise(ordered):
        if previous.key == utterance.key:
            raise InputError(f"{path}: two utterances have the id {utterance.key}; rename one")
    for utterance in ordered:
        for name in (utterance.key, utterance.speaker, utterance.recording):
            if name.split() != [name]:
                raise InputError(f"{path}: the id {name!r} is empty or holds white space; rename it")
        if utterance.source.strip().splitlines() != [utterance.source]:
            raise InputError(f"{path}: {utterance.source!r} cannot stand on one line of wav.scp; rename the file")
