"""Train linear discriminant analysis. The transform also centres the vectors."""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.models.transforms.chain import LengthNorm
from sre.models.transforms.scatter import fit_lda
from sre.training.training_set import ShrinkageOption, TrainingSet, TransformOption, require_fraction, require_positive


@program
def main(
    spk2utt: str,
    vectors_rspecifier: str,
    transform_out: Path,
    *,
    transform: TransformOption = None,
    dim: Annotated[int, "Dimensions to keep"] = 150,
    shrinkage: ShrinkageOption = 0.05,
    normalize_length: Annotated[bool, "End the transform by scaling to unit length"] = True,
) -> None:
    require_positive(dim=dim)
    require_fraction(shrinkage=shrinkage)
    data = TrainingSet(spk2utt, vectors_rspecifier, transform)
    lda = data.transform.then(fit_lda(data.scatter(), dim, shrinkage))
    data.save(transform_out, lda.then(LengthNorm()) if normalize_length else lda)


if __name__ == "__main__":
    main()
