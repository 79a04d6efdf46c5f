"""Train a two-covariance PLDA back end, regularised for few speakers."""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.models.backends.plda import fit_plda
from sre.training.training_set import ShrinkageOption, TrainingSet, TransformOption, require_fraction, require_positive


@program
def main(
    spk2utt: str,
    vectors_rspecifier: str,
    backend_out: Path,
    *,
    transform: TransformOption = None,
    num_iters: Annotated[int, "EM iterations"] = 10,
    shrinkage: ShrinkageOption = 0.05,
    smoothing: Annotated[float, "From 0 to 1: how far the speaker variances move towards their mean"] = 0.7,
) -> None:
    require_positive(num_iters=num_iters)
    require_fraction(shrinkage=shrinkage, smoothing=smoothing)
    data = TrainingSet(spk2utt, vectors_rspecifier, transform)
    data.save(backend_out, fit_plda(data.transform, data.scatter(), num_iters, shrinkage, smoothing))


if __name__ == "__main__":
    main()
