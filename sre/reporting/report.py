"""Gathers an experiment's files into the contents of report.html."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from sre.arrays import Floats
from sre.conditions import CHANNELS
from sre.evaluation import NAMED_POINTS, OperatingPoint
from sre.evaluation.figures import Figures
from sre.io.sides import trial_sides
from sre.io.tsv import read_tsv
from sre.reporting import plots, result_tables
from sre.reporting.page import Headline, Picture, Report, Stage
from sre.reporting.result_tables import ALL, FUSION
from sre.reporting.results import scores_path
from sre.reporting.summary import Summary
from sre.reporting.text_tables import Table, cell
from sre.reporting.vad_pictures import vad_pictures

PLOTTED_POINTS = {"cslp2006": "cslp", "nist2010": "sre08"}
WORST_ERRORS = 8


def gather_report(summary: Summary) -> Report:
    exp, results = summary.exp, summary.shown
    featured = next(system for system in ("final", FUSION, results.systems[-1]) if system in results.systems)
    point = NAMED_POINTS[PLOTTED_POINTS[summary.paper]]
    colours = plots.system_colours(results.systems, featured)
    with ThreadPoolExecutor(1) as pool:  # reading scores releases the interpreter, which drawing needs
        pending_curves = pool.submit(_det_curves, summary, point)
        vad_plots = vad_pictures(exp)
    det_plots = [
        Picture(name, plots.plot_det(curves, colours), _counts(results.of(featured, name)))
        for name, curves in pending_curves.result().items()
    ]
    scores = summary.trial_set.scores(scores_path(exp, featured, results.name))
    is_calibrated = featured in summary.calibrated
    return Report(
        paper=summary.paper,
        experiment=exp.resolve().name,
        set_name=results.name,
        featured=featured,
        point_name=PLOTTED_POINTS[summary.paper].upper(),
        notices=summary.notices(),
        headlines=_headlines(results.of(featured, ALL), is_calibrated),
        our_tables=summary.our_tables(),
        paper_tables=summary.paper_tables(),
        full_tables=_full_tables(summary),
        colours=colours,
        det_plots=det_plots,
        score_plots=_score_plots(summary, scores, point.threshold if is_calibrated else None),
        error_tables=_error_tables(summary, scores),
        vad_plots=vad_plots,
        setup_tables=[*_file_table("Data", exp / "data" / "summary.tsv"), *_file_table("Sizes", exp / "sizes.tsv")],
        stages=_stages(exp / "stage_times.tsv"),
    )


def _headlines(figures: Figures, is_calibrated: bool) -> list[Headline]:
    def interval(name: str, decimals: int) -> str:
        low, high = (cell(figures, name + end, decimals) for end in ("_low", "_high"))
        return f"95% interval {low} to {high}" if name + "_low" in figures else "too few speakers for an interval"

    trials = figures.get("targets", 0) + figures.get("nontargets", 0)
    min_cllr = cell(figures, "min_cllr", 3)
    return [
        Headline("Equal error rate", cell(figures, "eer", 2) + "%", interval("eer", 2)),
        Headline("Minimum DCF (SRE08)", cell(figures, "min_dcf08", 3), interval("min_dcf08", 3)),
        Headline("Cllr", cell(figures, "cllr", 3), f"{min_cllr} with perfect calibration")
        if is_calibrated
        else Headline("Minimum Cllr", min_cllr, "these scores are not calibrated"),
        Headline("Trials", f"{trials:,.0f}", _counts(figures)),
    ]


def _full_tables(summary: Summary) -> list[Table]:
    tables = []
    for results in summary.results.values():
        rows = [(system, condition) for system in results.systems for condition in results.conditions]
        tables.append(result_tables.interval_table("Every system", results, rows, summary.calibrated))
        tables.append(result_tables.identification_table(results, results.systems))
    return [table for table in tables if table.rows]


def _det_curves(summary: Summary, point: OperatingPoint) -> dict[str, dict[str, plots.DetCurve]]:
    """By condition, then by system."""
    results, trial_set = summary.shown, summary.trial_set
    curves: dict[str, dict[str, plots.DetCurve]] = {
        name: {} for name, each in trial_set.conditions.items() if name in results.conditions and each.has_both_kinds
    }
    for system in results.systems:
        scores = trial_set.scores(scores_path(summary.exp, system, results.name))
        for name in curves:
            curves[name][system] = plots.det_curve(
                trial_set.detection(name, scores), point, system in summary.calibrated
            )
    return curves


def _counts(figures: Figures) -> str:
    return f"{figures.get('targets', 0):,.0f} targets, {figures.get('persons', 0):,.0f} speakers"


def _score_plots(summary: Summary, scores: Floats, threshold: float | None) -> list[Picture]:
    condition = summary.trial_set.conditions.get(ALL)
    if condition is None or not condition.has_both_kinds:
        return []
    detection = summary.trial_set.detection(ALL, scores)
    pictures = [
        Picture("Distributions", plots.plot_distributions(detection, threshold), "Errors lie where the two overlap.")
    ]
    if threshold is not None:
        caption = (
            "The gap between the curves is the loss from calibration. Above 1, deciding without the audio is better."
        )
        pictures.append(Picture("Calibration", plots.plot_calibration(detection), caption))
    return pictures


def _error_tables(summary: Summary, scores: Floats) -> list[Table]:
    trial_set, condition = summary.trial_set, summary.trial_set.conditions.get(ALL)
    if condition is None:
        return []
    pairs = trial_set.pairs
    both_sides = trial_sides(pairs, summary.enroll_dir, trial_set.test_dir)[:2]

    def describe(row: int) -> list[str]:
        ids = [pairs.models[pairs.model_index[row]], pairs.tests[pairs.test_index[row]]]
        speakers = [trial_set.person_of.get(name, "?") for name in ids]
        channels = [CHANNELS[side.channel[row]] or "?" for side in both_sides]
        return [*ids, *(" / ".join(two).replace("? / ?", "") for two in (speakers, channels)), f"{scores[row]:.2f}"]

    tables = []
    for title, rows, sign in (
        ("Target trials with the lowest scores", condition.rows[condition.is_target], 1),
        ("Nontarget trials with the highest scores", condition.rows[~condition.is_target], -1),
    ):
        worst = rows[np.argsort(sign * scores[rows])[:WORST_ERRORS]]
        tables.append(
            Table(title, ["Model", "Test", "Speakers", "Channels", "Score"], [*map(describe, worst)], labels=4)
        )
    return tables


def _file_table(title: str, path: Path) -> list[Table]:
    rows = read_tsv(path) if path.exists() else []
    return [Table(title, [*map(str.capitalize, rows[0])], [list(row.values()) for row in rows])] if rows else []


def _stages(path: Path) -> list[Stage]:
    rows = read_tsv(path, ("stage", "title", "seconds")) if path.exists() else []
    return [Stage(f"{row['stage']}. {row['title']}", float(row["seconds"])) for row in rows]
