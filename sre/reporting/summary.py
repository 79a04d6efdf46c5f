"""The tables and notices that close an experiment, for the terminal and for the report."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from sre.errors import InputError
from sre.evaluation import CSLP
from sre.evaluation.figures import detection_figures
from sre.io.models import load_model
from sre.io.sides import trial_sides
from sre.reporting import result_tables
from sre.reporting.notices import find_notices
from sre.reporting.result_tables import ALL, FUSION, PAPER_SYSTEMS, SetResults
from sre.reporting.results import read_results, scores_path
from sre.reporting.text_tables import Table
from sre.reporting.trial_set import TrialSet, read_detection, read_trial_set
from sre.scoring.fusion import Fusion

Paper = Literal["cslp2006", "nist2010"]
HEADLINE_SYSTEMS = ("final", "ivector")


@dataclass(frozen=True)
class Summary:
    exp: Path
    paper: Paper

    @cached_property
    def results(self) -> dict[str, SetResults]:
        results = read_results(self.exp / "results.tsv")
        if not results:
            raise InputError(f"{self.exp}/results.tsv: no figures; write it with sre-make-results")
        return results

    @property
    def shown(self) -> SetResults:
        """eval, if it has labels."""
        return self.results.get("eval") or self.results["dev"]

    @property
    def enroll_dir(self) -> Path:
        return self.exp / "data" / f"{self.shown.name}_enroll"

    @cached_property
    def trial_set(self) -> TrialSet:
        test_dir = self.exp / "data" / f"{self.shown.name}_test"
        return read_trial_set(test_dir, self.enroll_dir if self.paper == "cslp2006" else None)

    @cached_property
    def calibrated(self) -> list[str]:
        """Fusion is what turns scores into log-likelihood ratios, and it leaves cross-validated scores behind."""
        return [system for system in self.shown.systems if (self.exp / system / "held_out.scores").exists()]

    def notices(self) -> list[str]:
        return list(find_notices(self.exp, self.results))

    def paper_tables(self) -> list[Table]:
        if not PAPER_SYSTEMS[self.paper].keys() & set(self.shown.systems):
            return []
        if self.paper == "cslp2006":
            decisions = self._at_dev_thresholds() if FUSION in self.shown.systems else {}
            return [
                result_tables.cslp_submission_table(self.shown, decisions),
                result_tables.cslp_subsystem_table(self.shown),
            ]
        path = self.exp / FUSION / "pairs.tsv"
        pairs = read_results(path, ("first", "second")).get(self.shown.name) if path.exists() else None
        return [
            result_tables.nist_subsystem_table(self.shown),
            *([result_tables.pairwise_table(pairs)] if pairs else []),
        ]

    def our_tables(self) -> list[Table]:
        results = self.shown
        headline = [system for system in HEADLINE_SYSTEMS if system in results.systems]
        others = [system for system in results.systems if system not in [*headline, *PAPER_SYSTEMS[self.paper]]]
        rows = [(system, name) for system in headline for name in results.conditions] + [(s, ALL) for s in others]
        held_out = {
            system: detection_figures(
                read_detection(*(self.exp / system / f"held_out.{x}" for x in ("trials", "scores")))
            )
            for system in self.calibrated
        }
        tables = [
            result_tables.interval_table("Our systems", results, rows, self.calibrated),
            result_tables.identification_table(results, headline),
            result_tables.held_out_table(held_out),
        ]
        return [table for table in tables if table.rows]

    def _at_dev_thresholds(self) -> dict[str, float]:
        """The fusion's cost in each verification task, and its rate on each identification list that dev has too."""
        shown, dev = self.trial_set, read_trial_set(self.exp / "data" / "dev_test")
        scores = shown.scores(scores_path(self.exp, FUSION, self.shown.name))
        fusion = load_model(self.exp / FUSION / "final.mdl", Fusion).model
        margins = scores - fusion.threshold("cslp", *trial_sides(shown.pairs, self.enroll_dir, shown.test_dir))
        figures = {
            task: shown.detection(task, margins).actual_dcf(CSLP, 0)
            for task in result_tables.cslp_tasks(self.shown)
            if task in shown.conditions and shown.conditions[task].has_both_kinds
        }
        dev_scores = dev.scores(scores_path(self.exp, FUSION, "dev"))
        for name in dev.conditions.keys() & self.shown.identification_lists:
            threshold = dev.identification(name, dev_scores).best_threshold()
            figures[name] = 100 * shown.identification(name, scores).at_threshold(threshold)
        return figures
