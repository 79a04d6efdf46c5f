"""A bounded sample of a user's recordings, analysed for adaptation."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sre.arrays import Ints
from sre.corpora.reader import read_recordings
from sre.corpora.recordings import CorpusRecording
from sre.errors import InputError, first_few
from sre.io.datadir import Utterance, by_speaker
from sre.io.lists import read_map
from sre.system.analyses import Analyses, over_jobs
from sre.system.recogniser import LEAST_TEST_SECONDS
from sre.system.system import Analysed, System
from sre.system.verdicts import ONLY_DEMO_VOICES
from sre.training.subsets import best_recorded

log = logging.getLogger(__name__)

MOST_PIECES = 320
PIECES_EACH = 6  # Of a speaker, where there are more speakers than the sample can hold.
PIECE_SECONDS = 30.0, 10.0, 4.0  # A long recording gives pieces of these lengths in turn.
MOST_PIECES_OF_ONE = 6
LEAST_PIECES = 12


@dataclass(frozen=True)
class DomainSample:
    pieces: list[Analysed]
    persons: Ints  # For each piece, numbered from 0. Without labels each recording is a person.
    sessions: Ints
    recordings: Ints


def sample_domain(
    system: System, source: Path, scratch: Path, labelled: bool, nj: int, skip_bad_audio: bool
) -> DomainSample:
    recordings, _ = read_recordings(source, scratch, skip_bad_audio=skip_bad_audio, labelled=labelled)
    listed = source / "id2person"
    person_of = read_map(listed) if listed.is_file() else {}
    owners = {
        u.key: (person_of.get(u.key) or person_of.get(u.speaker, u.speaker)) if labelled else u.key
        for u in (recording.utterance for recording in recordings)
    }
    groups = by_speaker(owners)
    wanted = max(1, min(MOST_PIECES // max(len(recordings), 1), MOST_PIECES_OF_ONE))
    origin = {
        piece.key: (piece, recording)
        for recording in recordings
        for piece in _pieces(recording, wanted, labelled and len(groups[owners[recording.utterance.key]]) == 1)
    }
    by_owner = by_speaker({key: owners[recording.utterance.key] for key, (_, recording) in origin.items()})
    keys = [key for group in best_recorded(by_owner, MOST_PIECES, PIECES_EACH).values() for key in group]
    utterances = sorted((origin[key][0] for key in keys), key=lambda piece: (piece.source, piece.start))

    analyses = Analyses(system, skip_bad_audio)
    analysed = list(over_jobs(lambda task: list(analyses.of([utterances[n] for n in task])), utterances, nj))
    spoken = [number for number, piece in enumerate(analysed) if piece.seconds >= LEAST_TEST_SECONDS]
    if dropped := [u.source for u, piece in zip(utterances, analysed) if piece.seconds < LEAST_TEST_SECONDS]:
        log.warning("Leaving out %d piece(s) with under 1 s of speech: %s", len(dropped), first_few(dropped, 3))
    if len(spoken) < LEAST_PIECES:
        raise InputError(f"{source}: {len(spoken)} piece(s) of audio hold speech; adaptation needs {LEAST_PIECES}")
    if 2 * sum(system.is_foreign(analysed[number]) for number in spoken) > len(spoken):
        raise InputError(f"{source}: adaptation cannot help; {ONLY_DEMO_VOICES.format('this audio')}")
    kept = [origin[utterances[number].key][1] for number in spoken]
    persons = [owners[recording.utterance.key] for recording in kept]
    return DomainSample(
        [analysed[number] for number in spoken],
        _numbered(persons),
        _numbered([f"{person}\n{recording.session}" for person, recording in zip(persons, kept)]),
        _numbered([recording.utterance.key for recording in kept]),
    )


def _pieces(recording: CorpusRecording, wanted: int, needs_two: bool) -> list[Utterance]:
    """A speaker who has one recording is compared with another part of it."""
    utterance, seconds = recording.utterance, recording.seconds
    lengths: list[float] = []
    while len(lengths) < max(wanted, 1 + needs_two) and sum(lengths) + PIECE_SECONDS[-1] <= seconds:
        lengths.append(min(PIECE_SECONDS[len(lengths) % len(PIECE_SECONDS)], seconds - sum(lengths)))
    if needs_two and len(lengths) < 2 and seconds >= PIECE_SECONDS[-1]:
        lengths = [2 / 3 * seconds, seconds / 3]
    if len(lengths) <= 1 and seconds < PIECE_SECONDS[0] + PIECE_SECONDS[-1]:
        return [utterance]
    gap = (seconds - sum(lengths)) / (len(lengths) + 1)
    starts = utterance.start + gap + np.cumsum([0, *lengths[:-1]]) + gap * np.arange(len(lengths))
    return [
        replace(utterance, key=f"{utterance.key} at {start:.1f} s", start=start, end=start + length)
        for start, length in zip(starts.tolist(), lengths)
    ]


def _numbered(names: Sequence[str]) -> Ints:
    return np.unique(names, return_inverse=True)[1]
