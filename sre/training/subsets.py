"""Choosing some of a training list, in a way that does not depend on its order."""

from collections.abc import Mapping, Sequence

from sre.io.fingerprints import fingerprint_of

Groups = dict[str, list[str]]


def spread_over_speakers(speakers: Mapping[str, Sequence[str]], limit: int) -> Groups:
    """At most `limit` recordings: one of every speaker, then a second of every speaker, and so on."""
    ranked = sorted(
        (turn, digest, speaker, key)
        for speaker, keys in speakers.items()
        for turn, (digest, key) in enumerate(sorted((fingerprint_of(key), key) for key in keys))
    )
    chosen: Groups = {}
    for speaker, key in sorted(entry[2:] for entry in ranked[:limit]):
        chosen.setdefault(speaker, []).append(key)
    return chosen


def best_recorded(speakers: Mapping[str, Sequence[str]], limit: int, each: int = 8) -> Groups:
    """At most `limit` recordings, from few enough speakers that each can keep `each` of them."""
    by_count = sorted(speakers, key=lambda speaker: (-min(each, len(speakers[speaker])), fingerprint_of(speaker)))
    kept, total = {}, 0
    for speaker in by_count:
        if total < limit:
            kept[speaker] = speakers[speaker]
            total += min(each, len(speakers[speaker]))
    return spread_over_speakers(kept, limit)
