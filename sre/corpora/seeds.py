"""Randomness tied to names, so that a result never depends on order, on other items or on the number of jobs."""

import numpy as np
import xxhash


def seed_of(*names: object) -> int:
    """A 64-bit hash of the names that is the same in every process."""
    return xxhash.xxh64_intdigest("\0".join(map(str, names)).encode(errors="surrogateescape"))


def generator_of(*names: object) -> np.random.Generator:
    return np.random.default_rng(seed_of(*names))
