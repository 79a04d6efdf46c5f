"""Print an experiment's results: the paper's tables, then our systems with intervals, then any notices.

Reads <exp>/results.tsv, which sre-make-results writes. The tables are for eval, or for dev if eval has no labels.
"""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.io.streams import write_text
from sre.reporting.summary import Paper, Summary


@program
def main(exp: Path, text_out: str = "-", *, paper: Annotated[Paper, "Whose tables to print"]) -> None:
    summary = Summary(exp, paper)
    parts = [table.text() for table in summary.paper_tables() + summary.our_tables()]
    notices = "".join(f"NOTICE: {notice}\n" for notice in summary.notices())
    write_text(text_out, "\n".join(filter(None, [*parts, notices])))


if __name__ == "__main__":
    main()
