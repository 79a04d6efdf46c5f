"""Train the Fishvoice projection: PCA, within-speaker whitening, nonparametric between-speaker analysis."""

from functools import partial
from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.models.transforms.fishvoice import FishvoiceOptions, fit_fishvoice
from sre.training.selection import best_recorded
from sre.training.training_set import TrainingSet, TransformOption, require_positive


@program
def main(
    spk2utt: str,
    vectors_rspecifier: str,
    transform_out: Path,
    *,
    transform: TransformOption = None,
    max_recordings: Annotated[int, "Use at most this many recordings; time grows with its square"] = 6400,
    options: FishvoiceOptions,
) -> None:
    require_positive(max_recordings=max_recordings)
    data = TrainingSet(spk2utt, vectors_rspecifier, transform, partial(best_recorded, limit=max_recordings))
    data.save(transform_out, data.transform.then(data.fit(fit_fishvoice, list(data.speakers()), options)))


if __name__ == "__main__":
    main()
