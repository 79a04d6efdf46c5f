"""Train a GMM for soft alignment, with a full covariance for whitening each Gaussian's statistics.

sre-compute-stats takes it in place of a UBM.
"""

from pathlib import Path
from typing import Annotated, Any

from sre.cli import program
from sre.training.ubm import train_soft_gmm


@program
def main(utt2spk: str, feats_rspecifier: str, gmm_out: Path, **options: Annotated[Any, "", train_soft_gmm]) -> None:
    train_soft_gmm(feats_rspecifier, utt2spk, **options).save(gmm_out)


if __name__ == "__main__":
    main()
