"""Accumulate one job's share of an EM pass for a UBM. sre-est-ubm sums the shares and updates the model."""

import logging
from pathlib import Path

from sre.cli import program
from sre.io.models import load_model, save_model
from sre.io.tables import WHOLE, Part
from sre.models.gmm.diagonal import DiagGmm
from sre.training.ubm import PassOptions, TrainingFeatures

log = logging.getLogger("sre")


@program
def main(ubm: Path, feats_rspecifier: str, accumulator_out: Path, *, part: Part = WHOLE, options: PassOptions) -> None:
    stored = load_model(ubm, DiagGmm)
    stored.check_input(feats_rspecifier)
    accumulator = TrainingFeatures(feats_rspecifier, options, stored.model.input_dim).accumulate(stored.model, part)
    save_model(accumulator_out, accumulator, stored.fingerprint)
    log.info("Accumulated %d frames", accumulator.frames)


if __name__ == "__main__":
    main()
