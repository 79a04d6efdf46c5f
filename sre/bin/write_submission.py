"""Write NIST SRE 2010 submission records: train type, test type, sex, model, segment, side, decision and score.

A model's sex comes from <enroll-dir>/spk2gender, and a test's segment and side from <test-dir>/reco2file_and_channel.
The scores must be calibrated natural-log likelihood ratios: the decision is Bayes's, at the plan's cost for the task.
That is SRE10's for core or 8conv training with core tests, and SRE08's for the other tasks.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from sre.cli import program
from sre.evaluation import SRE08, SRE10
from sre.io.submission import model_fields, segment_fields, write_submission
from sre.io.trials import read_scores, read_trials


@program
def main(
    enroll_dir: Path,
    test_dir: Path,
    trials: str,
    scores: str,
    submission_out: str,
    *,
    train_type: Annotated[Literal["10sec", "core", "8conv", "8summed"], "Training condition"] = "core",
    test_type: Annotated[Literal["10sec", "core", "summed"], "Test condition"] = "core",
) -> None:
    key = read_trials(trials)
    records = replace(key, models=model_fields(enroll_dir, key.models), tests=segment_fields(test_dir, key.tests))
    point = SRE10 if train_type in ("core", "8conv") and test_type == "core" else SRE08
    write_submission(submission_out, f"{train_type} {test_type}", records, read_scores(scores, key), point.threshold)


if __name__ == "__main__":
    main()
