"""Text lists, as people save them: with a byte-order mark, any line ending, tabs and blank lines."""

import io
import re
from collections.abc import Iterator, Mapping
from functools import partial

from sre.errors import InputError
from sre.io.streams import Name, open_input, write_text

MAX_LINE_CHARACTERS = 1 << 24  # A spk2utt line with 300,000 recordings.

_TABLE_PREFIX = re.compile(r"^ark(\s*,\s*\w+)*:")
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def file_of(name: Name) -> Name:
    """Kaldi users write `ark:data/spk2utt` for a list."""
    return _TABLE_PREFIX.sub("", name) if isinstance(name, str) else name


def read_lines(name: Name) -> Iterator[tuple[int, str]]:
    """The number and the stripped text of each line that is not blank."""
    with open_input(name) as stream:
        text = io.TextIOWrapper(stream, "utf-8", errors="surrogateescape")
        try:
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE_CHARACTERS + 1), ""), 1):
                if _NOT_TEXT.search(line):
                    raise InputError(f"{name}, line {number}: not UTF-8 text; save the file as UTF-8")
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{name}, line {number}: longer than the limit of {MAX_LINE_CHARACTERS} characters"
                    )
                if line := line.lstrip("\ufeff").strip():
                    yield number, line
        finally:
            text.detach()


def read_map(name: Name, rest: bool = False) -> dict[str, str]:
    """A two-column list. With `rest`, the value is the whole rest of the line."""
    name = file_of(name)
    values: dict[str, str] = {}
    for number, line in read_lines(name):
        fields = line.split(None, 1 if rest else -1)
        if len(fields) != 2:
            raise InputError(
                f"{name}, line {number}: expected a key and a value, found {len(fields)} column(s) in '{line[:80]}'"
            )
        if fields[0] in values:
            raise InputError(f"{name}, line {number}: duplicate key {fields[0]}; remove or rename one of the two")
        values[fields[0]] = fields[1]
    return values


def read_groups(name: Name) -> dict[str, list[str]]:
    """A list such as spk2utt, sorted so that results do not depend on its order."""
    groups = {key: sorted(members.split()) for key, members in sorted(read_map(name, rest=True).items())}
    owners: dict[str, str] = {}
    for key, members in groups.items():
        for member in members:
            if owners.get(member) == key:
                raise InputError(f"{file_of(name)}, key {key}: {member} is listed twice; remove one")
            owners[member] = key
    return groups


def write_map(name: Name, values: Mapping[str, object]) -> None:
    write_text(file_of(name), "".join(f"{key} {value}\n" for key, value in values.items()))
