"""Train the transform from statistics to channel-compensated, discriminantly weighted supervectors.

The eigenchannels of <jfa> are removed from each recording's statistics. One matrix, which is
trained here, then weights every Gaussian's block.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from sre.cli import program
from sre.errors import InputError
from sre.io.models import Stored, load_model
from sre.models.factors.jfa import Jfa
from sre.models.transforms.block_weighting import fit_block_weighting
from sre.models.transforms.chain import CompensatedSupervector, Transform
from sre.training.training_set import TrainingSet


@program
def main(jfa: Path, spk2utt: str, stats_rspecifier: str, transform_out: Path) -> None:
    stored: Stored[Any] = load_model(jfa, Jfa)
    eigenchannels = stored.model.eigenchannels
    if not eigenchannels.size:
        raise InputError(f"{jfa} has no eigenchannels; train it on speakers who have two or more recordings")
    compensation = Transform(stored.model.takes.sizes, (CompensatedSupervector(eigenchannels),))
    data = TrainingSet(spk2utt, stats_rspecifier, replace(stored, model=compensation))
    weighting = data.fit(fit_block_weighting, data.speakers(), eigenchannels.shape[1])
    data.save(transform_out, compensation.then(weighting))


if __name__ == "__main__":
    main()
