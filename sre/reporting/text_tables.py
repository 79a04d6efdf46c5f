"""Tables of text, for the terminal and for the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

ABSENT = "-"


@dataclass(frozen=True)
class Table:
    """The first `labels` columns name the row, and the rest hold figures."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    note: str = ""
    best: set[tuple[int, int]] = field(default_factory=set)  # (row, column) of the cells to emphasise
    files: Sequence[Sequence[tuple[str, str]]] = ()  # for the page: (role, file) lines to go under each row

    def text(self) -> str:
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows)]
        lines = [
            "  ".join(
                cell.ljust(width) if column < self.labels else cell.rjust(width)
                for column, (cell, width) in enumerate(zip(row, widths))
            ).rstrip()
            for row in (self.header, ["-" * width for width in widths], *self.rows)
        ]
        return "\n".join([self.title, *lines, *filter(None, [self.note])]) + "\n"


def cell(figures: Mapping[str, float], name: str, decimals: int, scale: float = 1) -> str:
    return f"{scale * figures[name]:.{decimals}f}" if name in figures else ABSENT


def cell_with_interval(figures: Mapping[str, float], name: str, decimals: int) -> str:
    value, low, high = (cell(figures, name + end, decimals) for end in ("", "_low", "_high"))
    return value if low == ABSENT else f"{value} [{low}, {high}]"


def lowest(cells: Sequence[str]) -> list[int]:
    """The places of the lowest figure, as printed, if it has a rival."""
    values = {place: float(text) for place, text in enumerate(cells) if text != ABSENT}
    return [place for place, value in values.items() if len(values) > 1 and value == min(values.values())]


def lowest_in_columns(rows: Sequence[Sequence[str]]) -> set[tuple[int, int]]:
    """The cells with the lowest figure of each column but the first."""
    return {(row, column) for column, cells in enumerate(zip(*rows)) if column for row in lowest(cells)}
