"""Train within-class covariance normalisation. The transform also centres the vectors."""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.models.transforms.chain import LengthNorm
from sre.models.transforms.scatter import fit_wccn
from sre.training.training_set import ShrinkageOption, TrainingSet, TransformOption, require_fraction


@program
def main(
    spk2utt: str,
    vectors_rspecifier: str,
    transform_out: Path,
    *,
    transform: TransformOption = None,
    shrinkage: ShrinkageOption = 0.05,
    normalize_length: Annotated[bool, "End the transform by scaling to unit length"] = True,
) -> None:
    require_fraction(shrinkage=shrinkage)
    data = TrainingSet(spk2utt, vectors_rspecifier, transform)
    wccn = data.transform.then(fit_wccn(data.scatter(), shrinkage))
    data.save(transform_out, wccn.then(LengthNorm()) if normalize_length else wccn)


if __name__ == "__main__":
    main()
