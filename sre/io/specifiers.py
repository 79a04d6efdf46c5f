"""Kaldi's table specifiers and scp entries."""

import re
from dataclasses import dataclass

from sre.errors import InputError
from sre.io.streams import is_command, is_standard

_READ_FLAGS = {"s", "ns", "cs", "ncs", "o", "no", "p", "np", "bg", "b", "t"}
_WRITE_FLAGS = {"b", "t", "f", "nf", "p"}
_SPAN = r"\s*(?:(\d{1,10}):(\d{1,10})|:)\s*"
_RANGE = re.compile(f"{_SPAN}(?:,{_SPAN})?")

Span = tuple[int, int] | None  # First and last index; None is everything.


@dataclass(frozen=True)
class ReadSpecifier:
    name: str
    is_scp: bool
    permissive: bool


@dataclass(frozen=True)
class WriteSpecifier:
    ark: str | None
    scp: str | None
    text: bool
    flush: bool
    permissive: bool


def parse_rspecifier(specifier: str) -> ReadSpecifier:
    kinds, flags, name = _split(specifier, _READ_FLAGS)
    if len(kinds) != 1:
        raise InputError(f"'{specifier}': a table is read from either ark: or scp:, not both")
    return ReadSpecifier(name, kinds == ["scp"], _last_wins(flags, "p", "np"))


def parse_wspecifier(specifier: str) -> WriteSpecifier:
    kinds, flags, name = _split(specifier, _WRITE_FLAGS)
    ark: str | None
    scp: str | None
    if kinds == ["ark", "scp"]:
        # A folder's name may hold a comma, so the one after `.ark` is preferred.
        comma = name.find(".ark,") + 4 if ".ark," in name else name.find(",")
        ark, scp = name[: max(comma, 0)], name[comma + 1 :]
        if is_standard(ark) or is_command(ark):
            raise InputError(f"'{specifier}': expected ark,scp:ARK,SCP, where ARK is a file")
    elif len(kinds) == 1:
        ark, scp = (name, None) if kinds == ["ark"] else (None, name)
    else:
        raise InputError(f"'{specifier}': write to ark:, scp: or ark,scp: (in that order)")
    return WriteSpecifier(ark, scp, _last_wins(flags, "t", "b"), _last_wins(flags, "f", "nf"), "p" in flags)


def split_range(entry: str) -> tuple[str, Span, Span]:
    """An scp entry's source, and the rows and columns of its optional `[0:99,0:12]`."""
    if not entry.endswith("]") or "[" not in entry:
        return entry, None, None
    source, _, spans = entry[:-1].rpartition("[")
    match = _RANGE.fullmatch(spans)
    if not match:
        raise InputError(f"bad range [{spans}]; write [first:last] or [first:last,first:last]")
    rows, columns = ((int(match[i]), int(match[i + 1])) if match[i] else None for i in (1, 3))
    return source, rows, columns


def _split(specifier: str, known_flags: set[str]) -> tuple[list[str], list[str], str]:
    head, colon, name = specifier.partition(":")
    words = [word.strip() for word in head.split(",")]
    kinds = [word for word in words if word in ("ark", "scp")]
    if not colon or not kinds:
        raise InputError(f"'{specifier}' is not a table specifier; write ark:FILE or scp:FILE")
    flags = [word for word in words if word not in kinds]
    if unknown := sorted(set(flags) - known_flags):
        raise InputError(f"'{specifier}': unknown flag '{unknown[0]}'; known are {', '.join(sorted(known_flags))}")
    return kinds, flags, name


def _last_wins(flags: list[str], on: str, off: str) -> bool:
    return [flag for flag in flags if flag in (on, off)][-1:] == [on]
