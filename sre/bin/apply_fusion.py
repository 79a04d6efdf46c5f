"""Fuse the scores of several systems into calibrated natural-log likelihood ratios.

Name the systems as for sre-train-fusion. The trials need no labels. A trial on which every system
scores exactly 0 has no speech, and gets 0. Scores must run the same way as in training; with
labels, those that look reversed get a warning.

Example: sre-apply-fusion fusion.mdl eval/trials fused.scores jfa=jfa/eval.scores gsv=gsv/eval.scores
"""

from pathlib import Path
from typing import Annotated, Any

from sre.cli import program
from sre.io.trials import read_trials, write_scores
from sre.training.fusion import MoreNamedScores, NamedScores, apply_fusion, name_systems


@program
def main(
    fusion: Path,
    trials: str,
    scores_out: str,
    scores: NamedScores,
    *more_scores: MoreNamedScores,
    **options: Annotated[Any, "", apply_fusion],
) -> None:
    listed = read_trials(trials)
    write_scores(scores_out, listed, apply_fusion(fusion, listed, name_systems([scores, *more_scores]), **options))


if __name__ == "__main__":
    main()
