"""Train a fusion that turns the scores of one or more systems into calibrated log-likelihood ratios.

With one system this is plain calibration. Penalties are chosen by cross-validation over speakers,
who are known from id2person in --test-dir or else from the target trials. Trials on which every
system scores exactly 0 have no speech, and are left out.

Example: sre-train-fusion dev/trials fusion.mdl jfa=jfa/dev.scores gsv=gsv/dev.scores
"""

from pathlib import Path
from typing import Annotated

from sre.cli import Writes, program
from sre.io.contents import SCORES
from sre.io.models import save_model
from sre.io.trials import write_scores, write_trials
from sre.scoring.fusion_training import FusionOptions, fit_fusion
from sre.training.fusion import MoreNamedScores, NamedScores, TrialSources, name_systems


@program
def main(
    trials: str,
    fusion_out: Path,
    scores: NamedScores,
    *more_scores: MoreNamedScores,
    options: FusionOptions,
    sources: TrialSources,
    held_out_scores: Annotated[Path | None, "Write here the LLRs that cross-validation gave", Writes(SCORES)] = None,
    held_out_trials: Annotated[
        Path | None, "Write here the labelled trials that cross-validation scored", Writes()
    ] = None,
) -> None:
    files = name_systems([scores, *more_scores])
    listed, development = sources.development(trials, files.values())
    trained = fit_fusion(list(files), development, options)
    held_out = listed.take(trained.is_held_out)
    if held_out_scores:
        write_scores(held_out_scores, held_out, trained.held_out_llrs[trained.is_held_out])
    if held_out_trials:
        write_trials(held_out_trials, held_out)
    save_model(fusion_out, trained.fusion, "")


if __name__ == "__main__":
    main()
