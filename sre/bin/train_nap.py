"""Train nuisance attribute projection: remove the directions of most within-speaker variation."""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.models.transforms.nap import fit_nap
from sre.training.training_set import TrainingSet, TransformOption, require_positive


@program
def main(
    spk2utt: str,
    vectors_rspecifier: str,
    transform_out: Path,
    *,
    transform: TransformOption = None,
    corank: Annotated[int, "Number of directions to remove"] = 64,
    passes: Annotated[int, "Passes over the data"] = 5,
) -> None:
    require_positive(corank=corank, passes=passes)
    data = TrainingSet(spk2utt, vectors_rspecifier, transform)
    nap = data.fit(fit_nap, lambda: (list(batch.values()) for batch in data.batches()), corank, passes)
    data.save(transform_out, data.transform.then(nap))


if __name__ == "__main__":
    main()
