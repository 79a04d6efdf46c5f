"""Speakers and recordings that are both learnt from and evaluated on."""

import filecmp
import os
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import combinations

from sre.errors import first_few
from sre.io.datadir import Utterance

SAMPLE_BYTES = 4096


def overlap_notices(persons: Mapping[str, Set[str]], utterances: Mapping[str, Sequence[Utterance]]) -> Iterator[str]:
    """A sentence for each overlap. Both arguments are keyed by train, dev and eval, in that order."""
    sources = {u.source for group in utterances.values() for u in group}
    original = _originals(sorted(sources))
    for first, second in combinations(persons, 2):
        consequence = f"so the {second} results may look better than they are"
        if shared := sorted(persons[first] & persons[second]):
            yield f"{len(shared)} speaker(s) are in both {first} and {second} ({first_few(shared)}), {consequence}"
        heard = {(original[u.source], u.side) for u in utterances[first]}
        if shared := sorted({u.recording for u in utterances[second] if (original[u.source], u.side) in heard}):
            yield f"{len(shared)} recording(s) are in both {first} and {second} ({first_few(shared)}), {consequence}"


def _originals(sources: Sequence[str]) -> dict[str, str]:
    """For each source, the first that holds the same bytes, so that links and copies are recognised."""
    first_with: dict[tuple[int, int], str] = {}
    original = {}
    for source in sources:
        try:
            first = first_with.setdefault(_glimpse(source), source)
            original[source] = first if first == source or filecmp.cmp(first, source, shallow=False) else source
        except OSError:  # a command, or a bad file that is being skipped
            original[source] = source
    return original


def _glimpse(path: str) -> tuple[int, int]:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        size = os.fstat(descriptor).st_size
        return size, hash(os.pread(descriptor, SAMPLE_BYTES, size // 2))
    finally:
        os.close(descriptor)
