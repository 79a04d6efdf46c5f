"""results.tsv: the figures of every system, set and condition."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sre.arrays import Floats
from sre.errors import InputError
from sre.evaluation.figures import Figures, detection_figures, interval_figures
from sre.evaluation.intervals import SpeakerBootstrap
from sre.io.tsv import read_tsv
from sre.reporting.result_tables import IDENTIFICATION_PREFIX, SetResults
from sre.reporting.trial_set import TrialSet

log = logging.getLogger(__name__)

SETS = ("dev", "eval")
COLUMNS = (
    *("system", "set", "condition", "eer", "eer_low", "eer_high"),
    *("min_dcf08", "min_dcf08_low", "min_dcf08_high", "min_dcf10", "min_dcf_cslp"),
    *("act_dcf08", "act_dcf10", "act_dcf_cslp", "cllr", "min_cllr", "identification"),
    *("targets", "nontargets", "persons"),
)


def scores_path(exp: Path, system: str, set_name: str) -> Path:
    return exp / "scores" / system / f"{set_name}.scores"


def measure_systems(trial_set: TrialSet, score_files: Sequence[Path], threads: int) -> list[dict[str, Figures]]:
    """The figures of each score file, by condition. Each thread holds one system's scores at a time."""
    bootstraps = {}
    for name, condition in trial_set.conditions.items():
        bootstraps[name] = trial_set.bootstrap(condition)
        if not condition.has_both_kinds:
            log.warning("%s: the condition %s has only one kind of trial, so no error rates", trial_set.test_dir, name)

    def measure(path: Path) -> dict[str, Figures]:
        scores = trial_set.scores(path)
        if notice := trial_set.reversal_notice(path, scores):
            log.warning("%s", notice)
        return {name: _condition_figures(trial_set, name, scores, bootstrap) for name, bootstrap in bootstraps.items()}

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(measure, score_files))


def _condition_figures(trial_set: TrialSet, name: str, all_scores: Floats, bootstrap: SpeakerBootstrap) -> Figures:
    condition = trial_set.conditions[name]
    scores, targets = all_scores[condition.rows], int(condition.is_target.sum())
    figures: Figures = {"targets": targets, "nontargets": len(scores) - targets, "persons": bootstrap.persons}
    if condition.has_both_kinds:
        detection = trial_set.detection(name, all_scores)
        figures |= detection_figures(detection) | interval_figures(bootstrap, scores, detection)
    if name.startswith(IDENTIFICATION_PREFIX):
        figures["identification"] = 100 * trial_set.identification(name, all_scores).rank_and_prune()
    return figures


def read_results(path: Path, system_columns: Sequence[str] = ("system",)) -> dict[str, SetResults]:
    """The figures of each set that the file has. Several `system_columns` are joined with +."""
    labels = (*system_columns, "set", "condition")
    sets: dict[str, dict[tuple[str, str], Figures]] = {}
    for row in read_tsv(path, labels):
        system = "+".join(row[column] for column in system_columns)
        try:
            figures = {column: float(text) for column, text in row.items() if text and column not in labels}
        except ValueError as error:
            raise InputError(f"{path}, system {system}: {error}; write the file again") from None
        sets.setdefault(row["set"], {})[system, row["condition"]] = figures
    return {name: SetResults(name, figures) for name, figures in sets.items()}
