"""Calibrate a fusion for less speech than the dev trials hold, on short cuts of the dev recordings.

The cuts go through the experiment's models as they would in its system/. The fusion must have been
trained with seconds of speech, those of <timing-front-end>. Trials as long as dev's keep their scores.
The fusion also learns how the training audio sounds, so as to notice audio unlike it.
"""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.io.models import save_model
from sre.scoring.fusion_training import FusionOptions


@program
def main(
    exp: Path,
    fusion: Path,
    timing_front_end: Path,
    fusion_out: Path,
    *,
    prior: Annotated[float, "Effective target prior of the training loss"] = FusionOptions.prior,
) -> None:
    # They import every kind of model, which would slow --help.
    from sre.system.jobs import count_jobs
    from sre.system.packing import find_models
    from sre.system.short_cuts import calibrate_on_cuts
    from sre.system.system import System

    options = FusionOptions(prior=prior)
    system = System(*find_models(exp, fusion, timing_front_end))
    calibrated = calibrate_on_cuts(system, exp / "data", options.prior, count_jobs(None))
    save_model(fusion_out, calibrated, "")


if __name__ == "__main__":
    main()
