"""Times in a recording, as people and spreadsheets write them."""

import re
from collections.abc import Iterable

_NOTHING = ("", "-", "na", "n/a", "nan", "null", "none")
_UNIT = re.compile(r"\s*(s|secs?|seconds?)$")
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]\d(?:[.,]\d+)?)", re.ASCII)
_PLAIN = re.compile(r"(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})?", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,'\s])\d{3}(?:(?!\1)[.,]\d+)?")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL_MARK = re.compile(r"([.,])\d+(e[-+]?\d+)?$")


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that some cell uses beyond doubt. They tell what `1,250` means in the same file."""
    certain = (text for text in map(_bare, cells) if not _AMBIGUOUS.fullmatch(text))
    return {found[1] for text in certain if (found := _DECIMAL_MARK.search(text))}


def parse_time(cell: str, marks: set[str]) -> float | None:
    """Seconds, or None for an empty cell. A ValueError says what is wrong with it."""
    text = _bare(cell)
    if text in _NOTHING:
        return None
    if clock := _CLOCK.fullmatch(text):
        return round(3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", ".")), 6)
    if (ambiguous := _AMBIGUOUS.fullmatch(text)) and ambiguous[1] not in (marks or {"."}):
        whole, rest = text.split(ambiguous[1])
        raise ValueError(f"is ambiguous; write {whole}{rest} or {whole}.{rest}0")
    if not ambiguous and (grouped := _GROUPED.fullmatch(text)):
        text = text.replace(grouped[1], "")
    if not _PLAIN.fullmatch(text):
        raise ValueError("is not a time in the recording; write seconds such as 75.5, or 1:15.5, or 0:01:15.5")
    return float(text.replace(",", "."))


def _bare(cell: str) -> str:
    return _UNIT.sub("", cell.strip().lower()) or cell.strip()
