"""Draw the DET curve of each score list, as a PNG, SVG or PDF file.

A dot marks each curve's minimum cost at the operating point. Curves are named by their files unless --label is given.
"""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.errors import InputError
from sre.evaluation.point_options import PointOptions
from sre.io.streams import open_output
from sre.reporting import plots
from sre.reporting.key import read_key

FORMS = ("png", "svg", "pdf")


@program
def main(
    trials: str,
    scores: str,
    *more_scores_then_image: Annotated[str, "[<scores>...] <image-out>"],
    label: Annotated[tuple[str, ...], "Name of a curve, once for each score list"] = (),
    title: Annotated[str, "Text above the plot"] = "",
    calibrated: Annotated[bool, "Scores are log-likelihood ratios: mark the Bayes decision with a cross"] = False,
    point_options: PointOptions,
) -> None:
    *score_lists, image = scores, *more_scores_then_image
    form = Path(image).suffix.lower().removeprefix(".")
    if not score_lists or form not in FORMS:
        raise InputError(f"{image}: after the score lists, name an image that ends in .{', .'.join(FORMS)}")
    labels = label or score_lists
    if len(labels) != len(score_lists) or len(set(labels)) < len(labels):
        raise InputError(f"give one distinct --label for each of the {len(score_lists)} score lists, or none")
    key = read_key(trials)
    curves = {
        name: plots.det_curve(key.detection(path), point_options.chosen, calibrated)
        for name, path in zip(labels, score_lists)
    }
    with open_output(Path(image)) as stream:
        stream.write(plots.plot_det(curves, plots.system_colours(labels), form, title))


if __name__ == "__main__":
    main()
