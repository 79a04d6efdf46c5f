"""Fuse the scores of several systems into calibrated natural-log likelihood ratios.

Name the systems as for sre-train-fusion. The trials need no labels. A trial on which every system
scores exactly 0 has no speech, and gets 0. Scores must run the same way as in training; with
labels, those that look reversed get a warning.

Example: sre-apply-fusion fusion.mdl eval/trials fused.scores jfa=jfa/eval.scores gsv=gsv/eval.scores
"""

from pathlib import Path

from sre.cli import program
from sre.errors import InputError
from sre.evaluation.reversal import warn_if_reversed
from sre.io.models import load_model
from sre.io.trials import read_trials, write_scores
from sre.scoring.fusion import Fusion
from sre.training.fusion import MoreNamedScores, NamedScores, TrialSources, name_systems


@program
def main(
    fusion: Path,
    trials: str,
    scores_out: str,
    scores: NamedScores,
    *more_scores: MoreNamedScores,
    sources: TrialSources,
) -> None:
    model = load_model(fusion, Fusion).model
    files = name_systems([scores, *more_scores])
    if set(files) != set(model.systems):
        raise InputError(f"{fusion} fuses {', '.join(model.systems)}, not {', '.join(files)}; give those systems")
    if model.uses_channels and not sources.test_dir:
        raise InputError(f"{fusion} depends on the channels of a trial; give --enroll-dir and --test-dir")
    if model.uses_seconds and not sources.test_seconds:
        raise InputError(f"{fusion} depends on speech durations; give --enroll-seconds and --test-seconds")
    listed = read_trials(trials)
    evidence = sources.evidence(listed, map(files.__getitem__, model.systems))
    llrs = model.llrs(evidence)
    if listed.is_target is not None:
        for system, column in zip(model.systems, evidence.scores.T):
            warn_if_reversed(files[system], column, listed.is_target, f"That is right only if {fusion} learnt them so.")
        warn_if_reversed("the fusion", llrs, listed.is_target, "Give scores that run the same way as in training.")
    write_scores(scores_out, listed, llrs)


if __name__ == "__main__":
    main()
