"""What the programs that turn one table of features into another share."""

import logging
from collections.abc import Callable, Iterator

from sre.arrays import Floats
from sre.errors import InputError
from sre.io.fingerprints import fingerprint_of, table_fingerprint
from sre.io.tables import TableWriter, read_table
from sre.progress import progress

log = logging.getLogger(__name__)


def read_features(rspecifier: str) -> Iterator[tuple[str, Floats]]:
    """The matrices of a table that must not be empty."""
    count = 0
    for key, feats in progress(read_table(rspecifier)):
        if feats.ndim != 2 and feats.size:
            raise InputError(f"{rspecifier}, key {key}: found a vector; give a table of feature matrices")
        count += 1
        yield key, feats if feats.size else feats.reshape(0, 0)
    if not count:
        raise InputError(f"{rspecifier} is empty; check the stage that made it")
    log.info("Done %d utterances", count)


def transform_table(
    rspecifier: str, wspecifier: str, transform: Callable[[str, Floats], Floats], *settings: object
) -> None:
    """Write `transform(key, feats)` for each record. The settings join the input's fingerprint, if it has one."""
    source = table_fingerprint(rspecifier)
    with TableWriter(wspecifier, source and fingerprint_of(source, *settings)) as writer:
        for key, feats in read_features(rspecifier):
            writer.write(key, transform(key, feats))
