"""Estimate the diagonal GLDS kernel matrix R on background frames.

sre-extract-vectors then gives each recording's mean third-order expansion, divided by the root of R.
"""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.errors import InputError
from sre.io.fingerprints import table_fingerprint
from sre.io.lists import read_groups
from sre.io.models import save_model
from sre.io.tables import read_table
from sre.models.transforms.glds import fit_glds
from sre.progress import progress
from sre.training.selection import spread_over_speakers
from sre.training.training_set import require_positive


@program
def main(
    spk2utt: str,
    feats_rspecifier: str,
    glds_out: Path,
    *,
    max_recordings: Annotated[int, "Use at most this many recordings, spread over the speakers"] = 4000,
) -> None:
    require_positive(max_recordings=max_recordings)
    keys = [key for keys in spread_over_speakers(read_groups(spk2utt), max_recordings).values() for key in keys]
    try:
        glds = fit_glds(progress(read_table(feats_rspecifier, keys=keys), len(keys)))
    except InputError as error:
        raise InputError(f"{spk2utt} in {feats_rspecifier}: {error}") from None
    save_model(glds_out, glds, table_fingerprint(feats_rspecifier))


if __name__ == "__main__":
    main()
