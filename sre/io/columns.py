"""Long lists of `model test [value]` lines, read and written in blocks by pyarrow."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sre.arrays import Ints
from sre.errors import InputError
from sre.io.streams import Name, Stream, open_input

if TYPE_CHECKING:
    import pyarrow as pa

BLOCK_BYTES = 1 << 22
MAX_LINE_BYTES = 1 << 16
ROWS_PER_KNOWN_ID = 16


@dataclass(frozen=True)
class Block:
    """Consecutive lines of a list, without the blank ones."""

    columns: list[pa.Array]
    line_numbers: range | Ints


class IdColumn:
    """Collects a column of ids as numbers into its distinct values, which are in order of appearance."""

    def __init__(self) -> None:
        import pyarrow as pa

        self._ids = pa.array([], pa.binary())
        self._waiting: list[pa.Array] = []
        self._numbers = bytearray()  # grows in place, where joining blocks at the end would need the memory twice

    def append(self, column: pa.Array) -> None:
        self._waiting.append(column)
        # Each encoding hashes the known ids again, so wait until they are a small share of the work.
        if sum(map(len, self._waiting)) > ROWS_PER_KNOWN_ID * len(self._ids):
            self._encode()

    def finish(self) -> tuple[list[bytes], Ints]:
        if self._waiting:
            self._encode()
        return self._ids.to_pylist(), np.frombuffer(self._numbers, np.int32)

    def _encode(self) -> None:
        import pyarrow as pa

        encoded = pa.chunked_array([self._ids, *self._waiting]).dictionary_encode()
        for chunk in encoded.chunks[-len(self._waiting) :]:
            self._numbers += chunk.indices.to_numpy().data
        self._ids, self._waiting = encoded.chunks[-1].dictionary, []


def read_blocks(name: Name, widths: Sequence[int], form: str) -> Iterator[Block]:
    """The columns of a list, as bytes. All lines have the first line's number of fields, which is one of `widths`."""
    next_line, width = 1, 0
    with open_input(name) as stream:
        while text := stream.read(BLOCK_BYTES):
            text += _rest_of_line(stream, name)
            if next_line == 1:
                text = text.removeprefix(codecs.BOM_UTF8)
            if b"\0" in text:
                raise InputError(f"{name}: this is not UTF-8 text; save the list as UTF-8")
            text = text.replace(b"\t", b" ")
            if not width and (first := re.search(rb"\S[^\r\n]*", text)):
                found = len(first[0].split())
                width = found if found in widths else max(widths)
            if width and (columns := _split_fields(text, width)):
                line_numbers: range | Ints = range(next_line, next_line + len(columns[0]))
                next_line += len(columns[0])
            else:
                lines = [line.split() for line in text.splitlines()]
                text, line_numbers = _tidy(lines, next_line, width, name, form)
                columns = _split_fields(text, width) if text else []
                next_line += len(lines)
            if columns:
                yield Block(columns, line_numbers)


def _rest_of_line(stream: Stream, name: Name) -> bytes:
    rest = stream.readline(MAX_LINE_BYTES)
    if len(rest) == MAX_LINE_BYTES:
        raise InputError(f"{name}: a line is longer than {MAX_LINE_BYTES} bytes; is this a list?")
    return rest


def _split_fields(text: bytes, width: int) -> list[pa.Array]:
    """The columns, or none unless every line holds `width` fields with one space between them."""
    import pyarrow as pa
    from pyarrow import csv

    names = [str(column) for column in range(width)]
    try:
        table = csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            csv.ParseOptions(delimiter=" ", quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.binary())),
        )
    except pa.ArrowInvalid:
        return []
    columns = [column.chunk(0) for column in table.combine_chunks().columns]
    return columns if all(np.diff(_offsets(column)).all() for column in columns) else []


def _tidy(lines: list[list[bytes]], first_line: int, width: int, name: Name, form: str) -> tuple[bytes, Ints]:
    """The lines with single spaces and without the blank ones, and where each stood in the file."""
    fields = np.fromiter(map(len, lines), np.int32, len(lines))
    for row in np.flatnonzero((fields != width) & (fields != 0))[:1]:
        shown = b" ".join(lines[row])[:80].decode(errors="replace")
        raise InputError(
            f"{name}, line {first_line + row}: expected {width} fields but found {fields[row]} in '{shown}'; "
            f"write every line as `{form}`, separated by spaces, with no header and no spaces in ids"
        )
    return b"\n".join(map(b" ".join, filter(None, lines))), first_line + np.flatnonzero(fields)


def _offsets(column: pa.Array) -> NDArray[Any]:
    return np.frombuffer(column.buffers()[1], np.int32, len(column) + 1, 4 * column.offset)


def write_block(stream: Stream, columns: Sequence[pa.Array]) -> None:
    """Write a line for each row of the string columns."""
    import pyarrow.compute as pc

    # pyarrow's CSV writer refuses unquoted values that hold a quotation mark, and ids may.
    lines = pc.binary_join_element_wise(*columns[:-1], pc.binary_join_element_wise(columns[-1], "\n", ""), " ")
    stream.write(memoryview(lines.buffers()[2])[: _offsets(lines)[-1]])
