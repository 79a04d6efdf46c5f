"""Train a fusion that turns the scores of one or more systems into calibrated log-likelihood ratios.

With one system this is plain calibration. Penalties are chosen by cross-validation over speakers,
who are known from id2person in --test-dir or else from the target trials. Trials on which every
system scores exactly 0 have no speech, and are left out.

Example: sre-train-fusion dev/trials fusion.mdl jfa=jfa/dev.scores gsv=gsv/dev.scores
"""

from pathlib import Path
from typing import Annotated, Any

from sre.cli import Writes, program
from sre.io.contents import SCORES
from sre.io.trials import write_scores, write_trials
from sre.training.fusion import MoreNamedScores, NamedScores, name_systems, train_fusion


@program
def main(
    trials: str,
    fusion_out: Path,
    scores: NamedScores,
    *more_scores: MoreNamedScores,
    held_out_scores: Annotated[Path | None, "Write here the LLRs that cross-validation gave", Writes(SCORES)] = None,
    held_out_trials: Annotated[
        Path | None, "Write here the labelled trials that cross-validation scored", Writes()
    ] = None,
    **options: Annotated[Any, "", train_fusion],
) -> None:
    fusion = train_fusion(trials, name_systems([scores, *more_scores]), **options)
    if held_out_scores:
        write_scores(held_out_scores, fusion.held_out_trials, fusion.held_out_llrs)
    if held_out_trials:
        write_trials(held_out_trials, fusion.held_out_trials)
    fusion.save(fusion_out)


if __name__ == "__main__":
    main()
