"""Train a universal background model: a mixture of Gaussians with diagonal covariances.

The mixture is grown by splitting and EM on a bounded random sample of frames, and then refined by passes over the
table. The result does not depend on the table's order. With too few frames, --num-gauss is lowered, with a warning.
"""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.errors import InputError
from sre.io.fingerprints import fingerprint_of, table_fingerprint
from sre.io.models import save_model
from sre.training.ubm import PassOptions, TrainingFeatures, train_ubm


@program
def main(
    feats_rspecifier: str,
    ubm_out: Path,
    *,
    num_gauss: Annotated[int, "Number of Gaussians"] = 512,
    num_iters: Annotated[int, "EM passes over the table, after the growth"] = 2,
    checkpoint: Annotated[Path | None, "Save each iteration here, to resume from if interrupted"] = None,
    options: PassOptions,
) -> None:
    if num_iters < 0:
        raise InputError("--num-iters must be 0 or more")
    front_end = table_fingerprint(feats_rspecifier)
    features = TrainingFeatures(feats_rspecifier, options)
    job = fingerprint_of(front_end, features.names, num_gauss, num_iters, options.frames_per_gauss)
    save_model(ubm_out, train_ubm(features, num_gauss, num_iters, checkpoint, job), front_end)
    if checkpoint:
        checkpoint.unlink()


if __name__ == "__main__":
    main()
