"""The tables of the two papers, and ours, from the figures of one set."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sre.evaluation.figures import Figures
from sre.evaluation.operating_points import CSLP
from sre.reporting.text_tables import ABSENT, Table, cell, cell_with_interval, lowest, lowest_in_columns

ALL = "all"
IDENTIFICATION_PREFIX = "ident_"
FUSION = "fusion"
PAPER_SYSTEMS = {
    "cslp2006": {
        "mfcc_gmm": "MFCC GMM-UBM",
        "mfcc_svm": "MFCC SVM",
        "tdct_gmm": "TDCT GMM-UBM",
        "lpcc_svm": "LPCC SVM",
        FUSION: "Fusion",
    },
    "nist2010": {"jfa": "JFA", "jsv": "JSV", "jsf": "JSF", "gsv": "GSV", "fsh": "FSH", FUSION: "Fusion"},
}
CSLP_TASKS = {"single": "Single-channel", "cross": "Cross-channel"}
CSLP_SCALE = 100 * CSLP.default_cost  # the paper prints 100 times the cost before normalisation
CALIBRATION_NOTE = "Actual DCF and Cllr mean something only for calibrated systems, and are shown only for those."


@dataclass(frozen=True)
class SetResults:
    """The figures of one set, by (system, condition)."""

    name: str
    figures: Mapping[tuple[str, str], Figures]

    @property
    def systems(self) -> list[str]:
        return list(dict.fromkeys(system for system, _ in self.figures))

    @property
    def conditions(self) -> list[str]:
        """The verification conditions."""
        return [name for name in self._lists if not name.startswith(IDENTIFICATION_PREFIX)]

    @property
    def identification_lists(self) -> list[str]:
        return [name for name in self._lists if name.startswith(IDENTIFICATION_PREFIX)]

    @property
    def _lists(self) -> list[str]:
        return list(dict.fromkeys(condition for _, condition in self.figures))

    def of(self, system: str, condition: str) -> Figures:
        return self.figures.get((system, condition), {})


def paper_systems(paper: str, results: SetResults) -> dict[str, str]:
    """The titles of those of a paper's systems that were measured."""
    return {system: title for system, title in PAPER_SYSTEMS[paper].items() if system in results.systems}


def cslp_tasks(results: SetResults) -> dict[str, str]:
    """The paper's verification tasks that this set has, or else the whole list, with their titles."""
    return {name: title for name, title in CSLP_TASKS.items() if name in results.conditions} or {ALL: "All-trials"}


def cslp_submission_table(results: SetResults, at_dev_threshold: Mapping[str, float]) -> Table:
    """`at_dev_threshold` holds the fusion's cost for each task, and its rate (%) for each identification list."""
    rows = [
        [f"{title} verification", cell(at_dev_threshold, task, 2, CSLP_SCALE), "", ""]
        for task, title in cslp_tasks(results).items()
    ]
    titles = {IDENTIFICATION_PREFIX + task: f"{title} identification" for task, title in CSLP_TASKS.items()}
    for name in dict.fromkeys([*titles, *results.identification_lists]):
        if name in results.identification_lists:
            ranked = cell(results.of(FUSION, name), "identification", 2)
            rows.append([titles.get(name, name), "", ranked, cell(at_dev_threshold, name, 2)])
    return Table(
        f"Table 2. The fused system's decisions ({results.name})",
        ["Task", "Actual DCF (x100)", "Correct (%), rank-and-prune", "Correct (%), fixed threshold"],
        rows,
        note="Thresholds come from dev. DCF is unnormalised, at Cmiss 10, Cfa 1, Ptarget 0.05.",
    )


def cslp_subsystem_table(results: SetResults) -> Table:
    systems = paper_systems("cslp2006", results)
    header, rows = ["System"], [[title] for title in systems.values()]
    for task, title in cslp_tasks(results).items():
        header += [f"{title} EER (%)", "Min DCF (x100)"]
        for row, system in zip(rows, systems):
            figures = results.of(system, task)
            row += [cell(figures, "eer", 2), cell(figures, "min_dcf_cslp", 2, CSLP_SCALE)]
    title = f"Table 3. EER and minimum DCF of {_subjects(systems)} ({results.name})"
    return Table(title, header, rows, best=lowest_in_columns(rows))


def nist_subsystem_table(results: SetResults) -> Table:
    systems = paper_systems("nist2010", results)
    subsystems = len(systems.keys() - {FUSION})
    has_gain = 0 < subsystems < len(systems)
    measures = {"eer": ("EER (%)", 2), "min_dcf10": ("new minDCF", 3), "min_dcf08": ("old minDCF", 3)}
    rows: list[list[str]] = []
    best: set[tuple[int, int]] = set()
    for condition in results.conditions:
        for name, (measure, decimals) in measures.items():
            figures = [results.of(system, condition) for system in systems]
            cells = [cell(each, name, decimals) for each in figures]
            best |= {(len(rows), 2 + place) for place in lowest(cells[:subsystems])}
            rows.append([condition if name == "eer" else "", measure, *cells, *[_gain(figures, name)] * has_gain])
    return Table(
        f"{_subjects(systems).capitalize()}, by condition ({results.name})",
        ["Condition", "Measure", *systems.values(), *["Rel. imp."] * has_gain],
        rows,
        labels=2,
        note="Rel. imp. is the fusion's gain over the best subsystem. " * has_gain
        + "New minDCF is SRE10's, old is SRE08's.",
        best=best,
    )


def _gain(figures: Sequence[Figures], name: str) -> str:
    """Of the last system over the best of the others."""
    baseline = min((each[name] for each in figures[:-1] if name in each), default=0)
    return f"{round(100 * (1 - figures[-1][name] / baseline))}%" if baseline and name in figures[-1] else ABSENT


def _subjects(systems: Collection[str]) -> str:
    if FUSION not in systems:
        return "each subsystem"
    return "each subsystem and their fusion" if len(systems) > 1 else "the fusion"


def pairwise_table(pairs: SetResults) -> Table:
    """Each system of `pairs` is the fusion of two subsystems."""
    rows = [[pair, *(cell(pairs.of(pair, name), "eer", 2) for name in pairs.conditions)] for pair in pairs.systems]
    title = f"EER (%) of every pairwise fusion ({pairs.name})"
    return Table(title, ["Fusion", *pairs.conditions], rows, best=lowest_in_columns(rows))


def interval_table(
    title: str, results: SetResults, shown: Sequence[tuple[str, str]], calibrated: Collection[str]
) -> Table:
    """A row for each (system, condition) of `shown`."""
    rows = []
    for row, (system, condition) in enumerate(shown):
        figures = results.of(system, condition)
        as_llrs = figures if system in calibrated else {}
        rows.append(
            [
                "" if row and shown[row - 1][0] == system else system,
                condition,
                cell_with_interval(figures, "eer", 2),
                cell_with_interval(figures, "min_dcf08", 3),
                cell(as_llrs, "act_dcf08", 3),
                cell(figures, "min_dcf10", 3),
                cell(as_llrs, "cllr", 3),
                cell(figures, "min_cllr", 3),
            ]
        )
    header = ["System", "Condition", "EER (%)", "minDCF08", "actDCF08", "minDCF10", "Cllr", "minCllr"]
    has_intervals = any("eer_low" in results.of(*row) for row in shown)
    intervals = "with 95% intervals over speakers" if has_intervals else "with too few speakers for intervals"
    title = f"{title}, {intervals} ({results.name})"
    return Table(title, header, rows, labels=2, note=CALIBRATION_NOTE)


def identification_table(results: SetResults, systems: Sequence[str]) -> Table:
    lists = results.identification_lists
    rows = [[system, *(cell(results.of(system, name), "identification", 2) for name in lists)] for system in systems]
    title = f"Open-set identification by rank-and-prune, % correct ({results.name})"
    return Table(title, ["System", *lists], rows if lists else [])


def held_out_table(held_out: Mapping[str, Figures]) -> Table:
    rows = [
        [system, cell(figures, "eer", 2), cell(figures, "cllr", 3), cell(figures, "min_cllr", 3)]
        for system, figures in held_out.items()
    ]
    return Table("Calibration on dev, cross-validated by speaker", ["System", "EER (%)", "Cllr", "minCllr"], rows)
