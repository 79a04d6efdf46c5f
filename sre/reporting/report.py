"""Gathers an experiment's files into the contents of report.html."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sre.evaluation import NAMED_POINTS, Detection, OperatingPoint
from sre.evaluation.figures import Figures
from sre.io.tsv import read_tsv
from sre.reporting import plots, result_tables
from sre.reporting.durations import duration_pictures
from sre.reporting.page import Analysis, Headline, Picture, Report, Stage
from sre.reporting.recordings import read_recordings
from sre.reporting.result_tables import ALL
from sre.reporting.results import scores_path
from sre.reporting.summary import Summary
from sre.reporting.text_tables import Table, cell
from sre.reporting.vad_pictures import vad_pictures
from sre.reporting.worst import WorstCases

PLOTTED_POINTS = {"cslp2006": "cslp", "nist2010": "sre08"}


def gather_report(summary: Summary) -> Report:
    exp, results = summary.exp, summary.shown
    featured = summary.featured
    point = NAMED_POINTS[PLOTTED_POINTS[summary.paper]]
    colours = plots.system_colours(results.systems, featured)
    with ThreadPoolExecutor(1) as pool:  # reading scores releases the interpreter, which drawing needs
        pending_curves = pool.submit(_det_curves, summary, point)
        vad_plots = vad_pictures(exp)
    det_plots = [
        Picture(name, plots.plot_det(curves, colours), _counts(results.of(featured, name)))
        for name, curves in pending_curves.result().items()
    ]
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
        analysis=_analysis(summary, point.threshold if is_calibrated else None),
        vad_plots=vad_plots,
        setup_tables=[*_file_table("Data", exp / "data" / "summary.tsv"), *_file_table("Sizes", exp / "sizes.tsv")],
        stages=_stages(exp / "stage_times.tsv"),
    )


def _headlines(figures: Figures, is_calibrated: bool) -> list[Headline]:
    def interval(name: str, decimals: int) -> str:
        low, high = (cell(figures, name + end, decimals) for end in ("_low", "_high"))
        if name not in figures:
            return "it needs target and nontarget trials"
        return f"95% interval {low} to {high}" if name + "_low" in figures else "too few speakers for an interval"

    trials = figures.get("targets", 0) + figures.get("nontargets", 0)
    min_cllr = cell(figures, "min_cllr", 3)
    return [
        Headline("Equal error rate", cell(figures, "eer", 2) + "%" * ("eer" in figures), interval("eer", 2)),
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


def _analysis(summary: Summary, bayes_threshold: float | None) -> Analysis | None:
    trial_set, condition = summary.trial_set, summary.trial_set.conditions.get(ALL)
    if condition is None or not condition.has_both_kinds:
        return None
    scores = trial_set.scores(scores_path(summary.exp, summary.featured, summary.shown.name))
    detection = trial_set.detection(ALL, scores)
    sides = read_recordings(trial_set.pairs, summary.enroll_dir, trial_set.test_dir)
    worst = WorstCases(trial_set, condition, scores, sides)
    return Analysis(
        score_plots=_score_plots(detection, bayes_threshold),
        duration_plots=list(duration_pictures(summary.exp, trial_set, condition, scores, sides)),
        trial_tables=worst.trial_tables(),
        speaker_tables=worst.speaker_tables(detection.eer_threshold()),
        eer_threshold=detection.eer_threshold(),
    )


def _score_plots(detection: Detection, bayes_threshold: float | None) -> list[Picture]:
    """Only calibrated scores have a Bayes threshold."""
    distributions = plots.plot_distributions(detection, bayes_threshold)
    pictures = [Picture("Distributions", distributions, "Errors lie where the two overlap.")]
    ratios = plots.plot_observed_ratios(detection, is_calibrated=bayes_threshold is not None)
    if bayes_threshold is None:
        caption = "These scores are not calibrated. The steps show what each is worth on these trials."
        return [*pictures, Picture("Calibration", ratios, caption)]
    diagonal = (
        "Calibrated scores follow the diagonal. Below it they favour the target too much, and above it too little."
    )
    gap = "The gap between the curves is the loss from calibration. Above 1, deciding without the audio is better."
    return [
        *pictures,
        Picture("Calibration", ratios, diagonal),
        Picture("Cost of the decisions", plots.plot_costs(detection), gap),
    ]


def _file_table(title: str, path: Path) -> list[Table]:
    rows = read_tsv(path) if path.exists() else []
    return [Table(title, [*map(str.capitalize, rows[0])], [list(row.values()) for row in rows])] if rows else []


def _stages(path: Path) -> list[Stage]:
    rows = read_tsv(path, ("stage", "title", "seconds")) if path.exists() else []
    return [Stage(f"{row['stage']}. {row['title']}", float(row["seconds"])) for row in rows]
