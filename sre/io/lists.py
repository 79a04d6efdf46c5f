"""Text lists, as people save them: with a byte-order mark, any line ending, tabs and blank lines."""

import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from operator import itemgetter

from sre.errors import InputError
from sre.io.streams import Name, is_file, open_input, write_text

MAX_LINE_CHARACTERS = 1 << 24  # A spk2utt line with 300,000 recordings.

_BLOCK_CHARACTERS = 1 << 16
_BYTE_ORDER_MARKS = re.compile("^\ufeff+", re.MULTILINE)
_TABLE_PREFIX = re.compile(r"^ark(\s*,\s*\w+)*:")
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")

# Each is told of an scp that cannot be read twice: its name, its entries, and whether they are to be written.
scp_watchers: list[Callable[[str, Iterable[str], bool], None]] = []


def file_of(name: Name) -> Name:
    """Kaldi users write `ark:data/spk2utt` for a list."""
    return _TABLE_PREFIX.sub("", name) if isinstance(name, str) else name


def read_lines(name: Name) -> Iterator[tuple[int, str]]:
    """The number and the stripped text of each line that is not blank."""
    with open_input(name) as stream:
        text = io.TextIOWrapper(stream, "utf-8", errors="surrogateescape")
        try:
            first = 1
            while block := text.read(_BLOCK_CHARACTERS):
                block += text.readline(MAX_LINE_CHARACTERS + 1)
                if "\0" in block or not block.isascii():
                    if found := _NOT_TEXT.search(block):
                        number = first + block.count("\n", 0, found.start())
                        raise InputError(f"{name}, line {number}: not UTF-8 text; save the file as UTF-8")
                    block = _BYTE_ORDER_MARKS.sub("", block)
                lines = block.removesuffix("\n").split("\n")
                if len(lines[-1]) >= MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{name}, line {first + len(lines) - 1}: "
                        f"longer than the limit of {MAX_LINE_CHARACTERS} characters"
                    )
                yield from filter(itemgetter(1), enumerate(map(str.strip, lines), first))
                first += len(lines)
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


def read_scp(name: str, is_written: bool = False) -> dict[str, str]:
    """The entries of a table's scp."""
    entries = read_map(name, rest=True)
    for watcher in () if is_file(name) else scp_watchers:
        watcher(name, entries.values(), is_written)
    return entries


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


def read_lengths(path: Name) -> dict[str, float]:
    """A list such as utt2dur or utt2num_frames."""
    return as_lengths(path, read_map(path))


def as_lengths(path: Name, values: Mapping[str, str]) -> dict[str, float]:
    return {key: _length(path, key, text) for key, text in values.items()}


def _length(path: Name, key: str, text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise InputError(f"{path}, key {key}: '{text}' is not a length; write a number such as 1.5, or delete the file")


def write_map(name: Name, values: Mapping[str, object]) -> None:
    write_text(file_of(name), "".join(f"{key} {value}\n" for key, value in values.items()))
