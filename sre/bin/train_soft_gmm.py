"""Train a GMM for soft alignment, with a full covariance for whitening each Gaussian's statistics.

sre-compute-stats takes it in place of a UBM.
"""

import re
from pathlib import Path
from typing import Annotated

import numpy as np

from sre.arrays import Ints
from sre.cli import program
from sre.errors import InputError
from sre.io.fingerprints import table_fingerprint
from sre.io.models import save_model
from sre.models.gmm.diagonal import check_size
from sre.models.gmm.sampling import draw_sample
from sre.models.gmm.soft import fit_soft_gmm
from sre.training.training_set import require_positive
from sre.training.ubm import PassOptions, TrainingFeatures

SAMPLE_FRAMES = 160_000
MAX_GAUSSIANS = 1024  # The sample's posteriors are held in memory.


@program
def main(
    utt2spk: str,
    feats_rspecifier: str,
    gmm_out: Path,
    *,
    num_gauss: Annotated[int, "Number of Gaussians"] = 128,
    align_columns: Annotated[str, "Columns that decide the posteriors, such as 0:12,24:36; by default all"] = "",
    scale: Annotated[float, "Factor on the log-likelihoods; smaller is softer"] = 0.3,
) -> None:
    require_positive(num_gauss=num_gauss, scale=scale)
    if num_gauss > MAX_GAUSSIANS:
        raise InputError(f"--num-gauss={num_gauss}: the limit is {MAX_GAUSSIANS}")
    frames, _ = draw_sample(TrainingFeatures(feats_rspecifier, PassOptions(utt2spk)), SAMPLE_FRAMES)
    if not len(frames):
        raise InputError(f"{utt2spk}: none of the recordings holds speech")
    check_size(num_gauss, frames.shape[1])
    gmm = fit_soft_gmm(frames, num_gauss, _columns(align_columns, frames.shape[1]), scale)
    save_model(gmm_out, gmm, table_fingerprint(feats_rspecifier))


def _columns(text: str, dim: int) -> Ints:
    spans = [re.fullmatch(r"\s*(\d+):(\d+)\s*", span) for span in (text or f"0:{dim - 1}").split(",")]
    if not all(span and int(span[1]) <= int(span[2]) < dim for span in spans):
        raise InputError(f"--align-columns={text}: expected ranges FIRST:LAST within 0:{dim - 1}, joined by commas")
    return np.unique([column for span in spans if span for column in range(int(span[1]), int(span[2]) + 1)])


if __name__ == "__main__":
    main()
