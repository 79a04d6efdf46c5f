"""results.tsv: the figures of every system, set and condition."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from sre.errors import InputError
from sre.evaluation import Detection, Identification
from sre.evaluation.figures import Figures, detection_figures, interval_figures
from sre.evaluation.intervals import MIN_PERSONS, SpeakerBootstrap
from sre.evaluation.result_tables import IDENTIFICATION_PREFIX, SetResults
from sre.io.tsv import read_tsv
from sre.pipeline.trial_set import TrialSet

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


def measure_systems(trial_set: TrialSet, score_files: Mapping[str, Path]) -> Iterator[tuple[str, str, Figures]]:
    """(system, condition, figures), with one system's scores in memory at a time."""
    pairs, (model_person, test_person) = trial_set.pairs, trial_set.persons
    bootstraps = {}
    for name, condition in trial_set.conditions.items():
        trials = pairs.take(condition.rows)
        bootstraps[name] = SpeakerBootstrap(
            model_person[trials.model_index], test_person[trials.test_index], condition.is_target
        )
        if not condition.has_both_kinds:
            log.warning("%s: the condition %s has only one kind of trial, so no error rates", trial_set.test_dir, name)
    for system, path in score_files.items():
        all_scores = trial_set.scores(path)
        for name, condition in trial_set.conditions.items():
            scores, is_target, bootstrap = all_scores[condition.rows], condition.is_target, bootstraps[name]
            targets = int(is_target.sum())
            figures: Figures = {"targets": targets, "nontargets": len(scores) - targets, "persons": bootstrap.persons}
            if condition.has_both_kinds:
                detection = Detection(scores, is_target)
                figures |= detection_figures(detection)
                if bootstrap.persons >= MIN_PERSONS:
                    figures |= interval_figures(bootstrap, scores, detection)
            if name.startswith(IDENTIFICATION_PREFIX):
                identification = Identification(scores, is_target, pairs.test_index[condition.rows])
                figures["identification"] = 100 * identification.rank_and_prune()
            yield system, name, figures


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
