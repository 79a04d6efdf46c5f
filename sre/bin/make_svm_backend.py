"""Make an SVM back end: the background vectors, and the Gram matrix that all speakers' machines share.

sre-enroll-models then trains one machine for each speaker.
"""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np

from sre.cli import program
from sre.errors import InputError
from sre.models.backends.svm import MAX_BACKGROUND, prepare_svm
from sre.models.transforms.chain import LengthNorm, unit_length
from sre.training.selection import spread_over_speakers
from sre.training.training_set import TrainingSet, TransformOption, require_positive


@program
def main(
    spk2utt: str,
    vectors_rspecifier: str,
    backend_out: Path,
    *,
    transform: TransformOption = None,
    kernel: Annotated[Literal["linear", "cosine"], "Kernel"] = "linear",
    max_recordings: Annotated[int, "Use at most this many recordings, spread over the speakers"] = 4000,
    cost: Annotated[float, "Cost of margin errors for each class as a whole"] = 1000.0,
) -> None:
    require_positive(max_recordings=max_recordings, cost=cost)
    if max_recordings > MAX_BACKGROUND:
        raise InputError(f"--max-recordings={max_recordings}: the limit is {MAX_BACKGROUND}")
    data = TrainingSet(spk2utt, vectors_rspecifier, transform, partial(spread_over_speakers, limit=max_recordings))
    speakers = {name: rows for batch in data.batches() for name, rows in batch.items()}
    owners = [name for name, rows in speakers.items() for _ in rows]
    if not owners:
        raise InputError(f"{spk2utt}: none of the recordings holds speech")
    background, chain = np.concatenate([speakers.pop(name) for name in list(speakers)]), data.transform
    if kernel == "cosine":
        background, chain = unit_length(background), chain.then(LengthNorm())
    data.save(backend_out, data.fit(prepare_svm, chain, background, owners, cost))


if __name__ == "__main__":
    main()
