"""Train a universal background model: a mixture of Gaussians with diagonal covariances.

The mixture is grown by splitting and EM on a bounded random sample of frames, and then refined by passes over the
table. The result does not depend on the table's order. With too few frames, --num-gauss is lowered, with a warning.
"""

from pathlib import Path
from typing import Annotated, Any

from sre.cli import program
from sre.training.ubm import train_ubm


@program
def main(feats_rspecifier: str, ubm_out: Path, **options: Annotated[Any, "", train_ubm]) -> None:
    train_ubm(feats_rspecifier, save_to=ubm_out, **options)


if __name__ == "__main__":
    main()
