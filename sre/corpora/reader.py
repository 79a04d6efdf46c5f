"""The one reader of users' recordings: a folder, a CSV file or a Kaldi data directory."""

import logging
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sre.corpora.catalogue import Entry, read_catalogue
from sre.corpora.recordings import CorpusRecording, measure, recordings_of, refuse_bad_audio
from sre.corpora.sides import with_sides
from sre.data.repair import warn_of_gaps
from sre.data.sources import anchored, named_paths
from sre.errors import InputError, first_few
from sre.io.datadir import Utterance, read_data_dir, read_file_labels

log = logging.getLogger(__name__)

MAX_OVERSHOOT_SECONDS = 1.0  # A player shows whole seconds, so an end that was read off one may lie this far out.
_SAMPLED_SOURCES = 20


def read_recordings(
    source: Path, work_dir: Path, *, relative_to: Path = Path(), skip_bad_audio: bool = False, labelled: bool = True
) -> tuple[list[CorpusRecording], list[str]]:
    """The readable recordings, and the notices that whoever uses them should pass on.

    `work_dir` keeps what was measured for the next call, and links to files with awkward names; it must outlast the
    recordings. `relative_to` is where a data directory's relative paths are looked for first. Unless `labelled`, a
    folder or CSV file need not name speakers, and a file without one is a speaker of its own.
    """
    if source.name == "wav.scp":
        source = source.parent
    if (source / "wav.scp").exists() or (source / "utt2spk").exists():
        return _from_data_dir(source, work_dir, relative_to, skip_bad_audio)
    if (source / "train" / "wav.scp").exists():
        raise InputError(
            f"{source} holds data directories; name one of them, such as {source / 'train'}, or give a recipe all "
            "with its --data"
        )
    return _from_catalogue(source, work_dir, skip_bad_audio, labelled)


def _from_catalogue(
    source: Path, work_dir: Path, skip: bool, labelled: bool
) -> tuple[list[CorpusRecording], list[str]]:
    entries = read_catalogue(source, labelled)
    seconds, problems = measure([entry.path for entry in entries], work_dir / "durations.json")
    within, outside = [], []
    for entry in (entry for entry in entries if entry.path in seconds):
        if fault := _outside(entry.start, entry.end, seconds[entry.path]):
            outside.append(f"{source}, line {entry.line}: {entry.path} {fault}")
        else:
            within.append(entry)
    usable, unclear = with_sides(within, work_dir / "sides.json")
    notices = refuse_bad_audio(problems + unclear, skip, outside)
    if not any(entry.session for entry in entries):
        notices.append(
            "No sessions were given, so each file counts as one. If a speaker's files come from one sitting, "
            "the error rates are too good."
        )
    if shared := _in_several_sessions(usable):
        notices.append(
            f"{len(shared)} file(s) hold several sessions of one speaker ({first_few(shared, 3)}). If such a file is "
            "one sitting, the error rates are too good."
        )
    recordings = recordings_of(usable, work_dir / "links")
    return [_timed(recording, seconds[entry.path]) for recording, entry in zip(recordings, usable)], notices


def _in_several_sessions(entries: Sequence[Entry]) -> list[str]:
    sessions = defaultdict(set)
    for entry in entries:
        sessions[entry.path, entry.speaker].add(entry.session)
    return sorted({path.name for (path, _), names in sessions.items() if len(names) > 1})


def _from_data_dir(
    path: Path, work_dir: Path, relative_to: Path, skip: bool
) -> tuple[list[CorpusRecording], list[str]]:
    utterances = read_data_dir(path)
    if not utterances:
        raise InputError(f"{path / 'utt2spk'} is empty; list at least one recording")
    if any(utterance.augment for utterance in utterances):
        raise InputError(f"{path}: its altered copies (utt2augment) would pass for new speech; give the original")
    warn_of_gaps(path, utterances)
    written = list(dict.fromkeys(utterance.source for utterance in utterances))
    base = _base_of(written, path, relative_to)
    sources = {source: anchored(source, base) for source in written}
    seconds, problems = measure(list(sources.values()), work_dir / "durations.json", base)
    sessions = _sessions(utterances, read_file_labels(path))
    recordings, outside = [], []
    for utterance in utterances:
        if (length := seconds.get(sources[utterance.source])) is None:
            continue
        if fault := _outside(utterance.start, utterance.end, length):
            outside.append(f"{path / 'segments'}, key {utterance.key}: {utterance.recording} {fault}")
        else:
            located = replace(utterance, source=sources[utterance.source])
            recordings.append(_timed(CorpusRecording(located, sessions[utterance.source]), length))
    notice = (
        "A data directory names no sessions, so each recording counts as one. If a speaker's recordings come from "
        "one sitting, the error rates are too good."
    )
    return recordings, [*refuse_bad_audio(problems, skip, outside), notice]


def _base_of(sources: Sequence[str], data_dir: Path, relative_to: Path) -> Path:
    """Kaldi's relative paths start where its recipe runs, which for `data/train` is two levels up."""
    words = [word for source in sources[:: len(sources) // _SAMPLED_SOURCES + 1] for word in named_paths(source)]
    data_dir = Path(os.path.abspath(data_dir))
    candidates = [relative_to.resolve(), data_dir, *data_dir.parents[:2]]
    base = max(candidates, key=lambda place: sum(os.path.isfile(os.path.join(place, word)) for word in words))
    if base != candidates[0]:
        log.info("The relative paths of %s start at %s", data_dir / "wav.scp", base)
    return base


def _sessions(utterances: Sequence[Utterance], file_labels: Mapping[str, str]) -> dict[str, str]:
    """By source. The recordings that are sides of one file share a session."""
    return {u.source: file_labels.get(u.recording, u.recording) for u in reversed(utterances)}


def _outside(start: float, end: float | None, seconds: float) -> str:
    if start and start >= seconds:
        return f"lasts {seconds:.2f} s, but the start is at {start:.2f} s"
    if end is not None and end > seconds + MAX_OVERSHOOT_SECONDS:
        return f"lasts {seconds:.2f} s, but the end is at {end:.2f} s"
    return ""


def _timed(recording: CorpusRecording, source_seconds: float) -> CorpusRecording:
    """With its length and, unless it is all of its source, an end that lies within that."""
    utterance = recording.utterance
    end = min(utterance.end or source_seconds, source_seconds)
    if utterance.start or utterance.end is not None:
        utterance = replace(utterance, end=end)
    return replace(recording, utterance=utterance, seconds=end - utterance.start)
