"""Trial lists (`model test [target|nontarget]`, or `1|0 model test`) and score lists (`model test score`)."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sre.arrays import Floats, Ints, Mask
from sre.errors import InputError, first_few
from sre.io.columns import Block, IdColumn, read_blocks, write_block
from sre.io.lists import file_of
from sre.io.pair_lookup import pair_keys, row_finder
from sre.io.streams import Name, open_output

if TYPE_CHECKING:
    import pyarrow as pa

LABELS = ("nontarget", "target")
_DIGIT_LABELS = ("0", "1")
ROWS_PER_BLOCK = 1 << 16
ROWS_PER_LOOKUP = 1 << 20


@dataclass(frozen=True, eq=False)
class Trials:
    """Trial i compares models[model_index[i]] with tests[test_index[i]]."""

    models: list[str]
    tests: list[str]
    model_index: Ints
    test_index: Ints
    is_target: Mask | None = None

    def __len__(self) -> int:
        return len(self.model_index)

    def take(self, rows: Mask | Ints | slice) -> Trials:
        """Some of the trials. `models` and `tests` stay whole, so that arrays in their order remain valid."""
        is_target = None if self.is_target is None else self.is_target[rows]
        return Trials(self.models, self.tests, self.model_index[rows], self.test_index[rows], is_target)

    def name(self, row: int) -> str:
        return f"{self.models[self.model_index[row]]} {self.tests[self.test_index[row]]}"


def read_trials(name: Name) -> Trials:
    """A trial list; `is_target` is None if it has no third column."""
    blocks = _with_labels_last(name, read_blocks(file_of(name), (2, 3), "model test target|nontarget"))
    trials, is_target, lines = _read_list(name, blocks, _parse_labels)
    _refuse_duplicates(name, trials, lines)
    return replace(trials, is_target=is_target if len(trials) else np.zeros(0, bool))


def read_scored(name: Name) -> tuple[Trials, Floats]:
    """A score list, in its own order."""
    scored, scores, lines = _read_list(name, read_blocks(file_of(name), (3,), "model test score"), _parse_scores)
    _refuse_duplicates(name, scored, lines)
    return scored, np.zeros(0) if scores is None else scores


def read_scores(name: Name, trials: Trials) -> Floats:
    """The score of each trial. The list may be in any order and may hold other trials too."""
    scored, scores = read_scored(name)
    rows = join(trials, scored)
    missing = np.flatnonzero(rows < 0)
    if len(missing):
        raise InputError(
            f"{name}: no score for {len(missing)} of {len(trials)} trials "
            f"({first_few([trials.name(row) for row in missing[:6]])}); score the whole trial list"
        )
    return scores[rows]


def join(trials: Trials, other: Trials) -> Ints:
    """The row in `other` of each trial, or -1."""
    models, tests = _positions(trials.models, other.models), _positions(trials.tests, other.tests)
    if len(other) >= len(trials) and all(
        np.array_equal(models[trials.model_index[part]], other.model_index[part])
        and np.array_equal(tests[trials.test_index[part]], other.test_index[part])
        for part in _slices(len(trials), ROWS_PER_BLOCK)
    ):
        return np.arange(len(trials), dtype=np.int32)
    rows = np.full(len(trials), -1, np.int32)
    if not len(other):
        return rows
    # Unknown ids have the position after the last, so their keys match nothing.
    stride = len(other.tests) + 1
    find = row_finder(pair_keys(other.model_index, other.test_index, stride), (len(other.models) + 1) * stride)
    for part in _slices(len(trials), ROWS_PER_LOOKUP):
        rows[part] = find(pair_keys(models[trials.model_index[part]], tests[trials.test_index[part]], stride))
    return rows


def union(trials: Trials, other: Trials) -> tuple[Trials, Ints]:
    """The trials followed by those that only `other` has, without labels; and the row there of each of `other`."""
    rows = join(other, trials)
    added = other.take(rows < 0)
    rows[rows < 0] = len(trials) + np.arange(len(added))
    models, tests = list(dict.fromkeys(trials.models + other.models)), list(dict.fromkeys(trials.tests + other.tests))
    model_index = np.append(trials.model_index, _positions(other.models, models)[added.model_index])
    test_index = np.append(trials.test_index, _positions(other.tests, tests)[added.test_index])
    return Trials(models, tests, model_index, test_index), rows


def write_trials(name: Name, trials: Trials) -> None:
    import pyarrow as pa

    labels, is_target = pa.array(LABELS), trials.is_target
    write_list(name, trials, lambda part: [] if is_target is None else [labels.take(is_target[part].astype(np.int8))])


def write_scores(name: Name, trials: Trials, scores: Floats) -> None:
    """Write each score with the fewest digits that identify its float32 value."""
    if len(scores) != len(trials):
        raise ValueError(f"{len(scores)} scores for {len(trials)} trials")
    for row in np.flatnonzero(~(np.abs(scores) <= np.finfo(np.float32).max))[:1]:
        raise InputError(f"{name}: trial {trials.name(row)} scored {scores[row]}; check its model and its test")
    write_list(name, trials, lambda part: [format_scores(scores[part])])


def format_scores(scores: Floats) -> pa.Array:
    import pyarrow as pa

    return pa.array(scores.astype(np.float32) + np.float32(0)).cast(pa.string())  # the sum turns -0 into 0


def write_list(name: Name, trials: Trials, values: Callable[[slice], list[pa.Array]]) -> None:
    """Write the ids of each trial, then the columns that `values` gives for that part of the list."""
    import pyarrow as pa

    models, tests = pa.array(trials.models, pa.string()), pa.array(trials.tests, pa.string())
    with open_output(name) as stream:
        for part in _slices(len(trials), ROWS_PER_BLOCK):
            ids = [models.take(trials.model_index[part]), tests.take(trials.test_index[part])]
            write_block(stream, ids + values(part))


LineNumbers = list[range | Ints]


def _read_list(
    name: Name, blocks: Iterable[Block], parse: Callable[[Name, Block], NDArray[Any]]
) -> tuple[Trials, NDArray[Any] | None, LineNumbers]:
    model_column, test_column = IdColumn(), IdColumn()
    value_bytes, value_type = bytearray(), None
    lines: LineNumbers = []
    for block in blocks:
        model_column.append(block.columns[0])
        test_column.append(block.columns[1])
        if len(block.columns) == 3:
            values = parse(name, block)
            value_bytes += values.data
            value_type = values.dtype
        lines.append(block.line_numbers)
    (models, model_index), (tests, test_index) = (_decode(name, ids, lines) for ids in (model_column, test_column))
    trials = Trials(models, tests, model_index, test_index)
    return trials, None if value_type is None else np.frombuffer(value_bytes, value_type), lines


def _with_labels_last(name: Name, blocks: Iterable[Block]) -> Iterator[Block]:
    """The first line tells whether the labels come first, as 1 and 0."""
    import pyarrow as pa

    labels_first = None
    for block in blocks:
        if labels_first is None:
            first, *_, last = (column[0].as_py().decode(errors="replace").lower() for column in block.columns)
            is_label = last in LABELS or last.lstrip("-").replace(".", "", 1).isdecimal()
            labels_first = len(block.columns) == 3 and first in _DIGIT_LABELS and not is_label
        if labels_first:
            digits, *ids = block.columns
            encoded = digits.dictionary_encode()
            spellings = [digit.decode(errors="replace") for digit in encoded.dictionary.to_pylist()]
            for code, digit in enumerate(spellings):
                if digit not in _DIGIT_LABELS:
                    line = block.line_numbers[int(np.argmax(encoded.indices.to_numpy() == code))]
                    raise InputError(f"{name}, line {line}: unknown label '{digit}'; begin every line with 1 or 0")
            labels = pa.array([LABELS[int(digit)] for digit in spellings], pa.binary()).take(encoded.indices)
            block = Block([*ids, labels], block.line_numbers)
        yield block


def _parse_labels(name: Name, block: Block) -> Mask:
    encoded = block.columns[2].dictionary_encode()
    spellings = [label.decode(errors="replace") for label in encoded.dictionary.to_pylist()]
    codes = encoded.indices.to_numpy()
    for code, label in enumerate(spellings):
        if label.lower() not in LABELS:
            line = block.line_numbers[int(np.argmax(codes == code))]
            raise InputError(f"{name}, line {line}: unknown label '{label}'; write target or nontarget")
    return np.array([label.lower() == "target" for label in spellings]).take(codes)


def _parse_scores(name: Name, block: Block) -> Floats:
    column = block.columns[2]
    scores = _finite_numbers(column)
    if scores is not None:
        return scores
    good, bad = 0, len(column)  # pyarrow does not say which value it refused, so bisect
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (good, middle) if _finite_numbers(column[good:middle]) is None else (middle, bad)
    raise InputError(
        f"{name}, line {block.line_numbers[good]}: the score '{column[good].as_py().decode(errors='replace')}' is "
        "not a finite number; write every line as `model test score`, with a decimal point"
    )


def _finite_numbers(column: pa.Array) -> Floats | None:
    import pyarrow as pa

    try:
        numbers = column.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    return numbers if np.isfinite(numbers).all() else None


def _decode(name: Name, column: IdColumn, lines: LineNumbers) -> tuple[list[str], Ints]:
    ids, index = column.finish()
    try:
        return [raw.decode() for raw in ids], index
    except UnicodeDecodeError as error:
        line = _line_of(int(np.argmax(index == ids.index(error.object))), lines)
        raise InputError(f"{name}, line {line}: this is not UTF-8 text; save the list as UTF-8") from None


def _refuse_duplicates(name: Name, trials: Trials, lines: LineNumbers) -> None:
    keys = pair_keys(trials.model_index, trials.test_index, len(trials.tests))
    keys.sort()
    for place in np.flatnonzero(keys[1:] == keys[:-1])[:1]:
        model, test = divmod(keys[place], len(trials.tests))
        first, second = np.flatnonzero((trials.model_index == model) & (trials.test_index == test))[:2]
        raise InputError(
            f"{name}, line {_line_of(second, lines)}: the trial {trials.name(first)} is already on line "
            f"{_line_of(first, lines)}; list each trial once"
        )


def _line_of(row: int, lines: LineNumbers) -> int:
    for numbers in lines:
        if row < len(numbers):
            break
        row -= len(numbers)
    return int(numbers[row])


def _positions(names: list[str], among: list[str]) -> Ints:
    position = {name: index for index, name in enumerate(among)}
    return np.array([position.get(name, len(among)) for name in names], np.int32)


def _slices(count: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))
