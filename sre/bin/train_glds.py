"""Estimate the diagonal GLDS kernel matrix R on background frames.

sre-extract-vectors then gives each recording's mean third-order expansion, divided by the root of R.
"""

from pathlib import Path
from typing import Annotated, Any

from sre.cli import program
from sre.training.speaker_lists import read_spk2utt
from sre.training.transforms import train_glds


@program
def main(spk2utt: str, feats_rspecifier: str, glds_out: Path, **options: Annotated[Any, "", train_glds]) -> None:
    train_glds(feats_rspecifier, read_spk2utt(spk2utt), **options).save(glds_out)


if __name__ == "__main__":
    main()
