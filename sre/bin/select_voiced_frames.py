"""Keep the frames that a table of VAD decisions, one 0 or 1 a frame, marks as speech.

The two tables may be in different orders. An utterance with no speech gets empty features.
"""

import logging

import numpy as np

from sre.arrays import Floats
from sre.cli import program
from sre.cli.feature_tables import transform_table
from sre.errors import InputError
from sre.io.fingerprints import table_fingerprint
from sre.io.tables import open_table, require_keys

log = logging.getLogger("sre")


@program
def main(feats_rspecifier: str, vad_rspecifier: str, feats_wspecifier: str) -> None:
    decisions = open_table(vad_rspecifier)

    def transform(key: str, feats: Floats) -> Floats:
        require_keys(vad_rspecifier, decisions, [key])
        flags = decisions[key]
        if flags.ndim != 1 or not np.isin(flags, (0, 1)).all():
            raise InputError(f"{vad_rspecifier}, key {key}: not a vector of 0s and 1s; give a table of VAD decisions")
        if len(flags) != len(feats):
            raise InputError(
                f"{vad_rspecifier}, key {key}: {len(flags)} decisions for {len(feats)} frames; "
                "compute both with the same framing"
            )
        if not flags.any():
            log.warning("No speech in %s: its features are empty", key)
        return feats[flags == 1]

    transform_table(feats_rspecifier, feats_wspecifier, transform, "voiced", table_fingerprint(vad_rspecifier))


if __name__ == "__main__":
    main()
