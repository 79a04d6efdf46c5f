"""Utterance partitioning: several shorter training examples from one recording."""

from collections.abc import Iterator

import numpy as np
import xxhash

from sre.arrays import Floats


def shuffled_parts(feats: Floats, num_parts: int, repeats: int) -> Iterator[Floats]:
    """UP-AVR: shuffle the frames and split them evenly, `repeats` times. The features seed the shuffle."""
    if len(feats) < num_parts:
        return
    random = np.random.default_rng(xxhash.xxh3_64_intdigest(feats.astype(np.float32).tobytes()))
    for _ in range(repeats):
        for rows in np.array_split(random.permutation(len(feats)), num_parts):
            yield feats[np.sort(rows)]


def contiguous_parts(feats: Floats, num_parts: int) -> Iterator[Floats]:
    """Consecutive pieces whose lengths differ by at most one frame."""
    if len(feats) >= num_parts:
        yield from np.array_split(feats, num_parts)
