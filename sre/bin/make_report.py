"""Write an experiment's report: one HTML page that needs no other file.

Reads <exp>/results.tsv, which sre-make-results writes, and the scores and lists behind it. The page holds the tables,
DET curves, score distributions, calibration, error against duration, the worst trials and speakers with their files, a
VAD picture, the data, the sizes and the stage times.
"""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.io.streams import write_text
from sre.reporting.page import render
from sre.reporting.report import gather_report
from sre.reporting.summary import Paper, Summary


@program
def main(exp: Path, html_out: str, *, paper: Annotated[Paper, "Whose tables and operating point to show"]) -> None:
    write_text(html_out, render(gather_report(Summary(exp, paper))))


if __name__ == "__main__":
    main()
