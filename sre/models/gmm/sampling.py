"""Subsets of frames that depend on the recordings' keys, and so not on their order or on how jobs share them."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import xxhash

from sre.arrays import Floats

MIN_RECORDINGS_READ = 1000
FRAMES_READ_PER_FRAME_KEPT = 5


def subsample(recordings: Iterable[tuple[str, Floats]], share: float) -> Iterator[Floats]:
    """About this share of each recording's frames."""
    for key, frames in recordings:
        yield frames if share >= 1 else frames[_lots(key, len(frames)) < share]


def draw_sample(recordings: Mapping[str, Floats], size: int) -> tuple[Floats, int]:
    """At most `size` random frames, and the number of frames there are.

    Of a long list only enough random recordings are read, and the number is an estimate.
    """
    kept: list[tuple[Floats, Floats]] = []
    cutoff, num_kept, num_frames, num_read = 1.0, 0, 0, 0
    for key in sorted(recordings, key=lambda key: (_hash(key), key)):
        if num_read >= MIN_RECORDINGS_READ and num_frames >= FRAMES_READ_PER_FRAME_KEPT * size:
            break
        frames = recordings[key]
        num_read, num_frames = num_read + 1, num_frames + len(frames)
        if len(frames):
            lots = _lots(key, len(frames))
            kept.append((lots[lots < cutoff], frames[lots < cutoff].astype(np.float32, copy=False)))
            num_kept += len(kept[-1][0])
        if num_kept > 1.5 * size:
            cutoff, num_kept = _keep_lowest(kept, size), size
    if not kept:
        return np.empty((0, 0), np.float32), 0
    if num_kept > size:
        _keep_lowest(kept, size)
    return np.concatenate([frames for _, frames in kept]), num_frames * len(recordings) // num_read


def _keep_lowest(kept: list[tuple[Floats, Floats]], size: int) -> float:
    """Drop all but the frames with the `size` lowest lots, and return the first lot that lost."""
    cutoff = float(np.partition(np.concatenate([lots for lots, _ in kept]), size)[size])
    for index, (lots, frames) in enumerate(kept):
        kept[index] = lots[lots < cutoff], frames[lots < cutoff]
    return cutoff


def _lots(key: str, num_frames: int) -> Floats:
    return np.random.default_rng(_hash(key)).random(num_frames)


def _hash(key: str) -> int:
    return xxhash.xxh3_64_intdigest(key.encode())
