"""The tables and notices that close an experiment, for the terminal and for the report."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from sre.errors import InputError
from sre.evaluation import CSLP, Detection
from sre.evaluation.figures import Figures, detection_figures
from sre.io.models import load_model
from sre.io.sides import trial_sides
from sre.io.trials import read_scores, read_trials
from sre.reporting import result_tables
from sre.reporting.notices import find_notices
from sre.reporting.result_tables import ALL, FUSION, PAPER_SYSTEMS, SetResults
from sre.reporting.results import read_results, scores_path
from sre.reporting.text_tables import Table
from sre.reporting.trial_set import TrialSet, read_trial_set
from sre.scoring.fusion import Fusion

Paper = Literal["cslp2006", "nist2010"]
FINAL = "final"
HEADLINE_SYSTEMS = (FINAL, "ivector")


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
    def featured(self) -> str:
        """The system to describe in detail: ours, the paper's fusion, or else the best on dev."""
        systems, dev = self.shown.systems, self.results.get("dev", self.shown)
        best = min(systems, key=lambda system: dev.of(system, ALL).get("eer", 0))
        return next(system for system in (FINAL, FUSION, best) if system in systems)

    @cached_property
    def calibrated(self) -> list[str]:
        """Fusion is what turns scores into log-likelihood ratios, and it leaves cross-validated scores behind."""
        return [system for system in self.shown.systems if (self.exp / system / "held_out.scores").exists()]

    def notices(self) -> list[str]:
        return list(find_notices(self.exp, self.results, bool(self.calibrated)))

    def paper_tables(self) -> list[Table]:
        systems = result_tables.paper_systems(self.paper, self.shown)
        if not systems:
            return []
        if self.paper == "cslp2006":
            tables = [result_tables.cslp_subsystem_table(self.shown)]
            if FUSION in systems:
                tables.insert(0, result_tables.cslp_submission_table(self.shown, self._at_dev_thresholds()))
            return tables
        tables = [result_tables.nist_subsystem_table(self.shown)]
        path = self.exp / FUSION / "pairs.tsv"  # Without the fusion, it is left over from another run.
        if (
            FUSION in systems
            and path.exists()
            and (pairs := read_results(path, ("first", "second")).get(self.shown.name))
        ):
            tables.append(result_tables.pairwise_table(pairs))
        return tables

    def our_tables(self) -> list[Table]:
        """Without `final`, the paper's systems are the result, so they get intervals here too."""
        results = self.shown
        has_final = FINAL in results.systems
        headline = [system for system in dict.fromkeys([self.featured, *HEADLINE_SYSTEMS]) if system in results.systems]
        elsewhere = [*headline, *(PAPER_SYSTEMS[self.paper] if has_final else ())]
        rows = [(system, name) for system in headline for name in results.conditions]
        rows += [(system, ALL) for system in results.systems if system not in elsewhere]
        held_out = {system: figures for system in self.calibrated if (figures := self._held_out_figures(system))}
        tables = [
            result_tables.interval_table("Our systems" if has_final else "Each system", results, rows, self.calibrated),
            result_tables.identification_table(results, headline if has_final else results.systems),
            result_tables.held_out_table(held_out),
        ]
        return [table for table in tables if table.rows]

    def _held_out_figures(self, system: str) -> Figures:
        """Empty where dev has too few speakers to cross-validate."""
        trials = read_trials(self.exp / system / "held_out.trials")
        if trials.is_target is None or trials.is_target.all() or not trials.is_target.any():
            return {}
        return detection_figures(
            Detection(read_scores(self.exp / system / "held_out.scores", trials), trials.is_target)
        )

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
