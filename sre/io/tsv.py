"""Tab-separated tables with a header, safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from sre.errors import InputError
from sre.io.lists import read_lines
from sre.io.streams import Name, write_text

# A spreadsheet would run these as formulas. A leading apostrophe is its mark for plain text.
_FORMULA_START = re.compile(r"^(?='*[-=+@])")
_TEXT_MARK = re.compile(r"^'(?='*[-=+@])")


def write_tsv(name: Name, header: Sequence[str], rows: Iterable[Mapping[str, str | float]]) -> None:
    """A column that a row lacks is left empty."""
    text = io.StringIO()
    writer = csv.DictWriter(text, header, delimiter="\t", lineterminator="\n")
    writer.writeheader()
    writer.writerows({column: _cell(value) for column, value in row.items()} for row in rows)
    write_text(name, text.getvalue())


def read_tsv(path: Path, required: Sequence[str] = ()) -> list[dict[str, str]]:
    reader = csv.DictReader((line for _, line in read_lines(path)), delimiter="\t", restval="")
    if missing := [column for column in required if column not in (reader.fieldnames or ())]:
        raise InputError(f"{path}: the header lacks {', '.join(missing)}; write the file again")
    return [{column: _TEXT_MARK.sub("", value) for column, value in row.items() if column} for row in reader]


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        return _FORMULA_START.sub("'", value)
    return f"{value:.6f}" if isinstance(value, float) else str(value)
