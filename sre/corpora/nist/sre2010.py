"""The 2010 evaluation: its training list, trial index and keys."""

import logging
from array import array
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np

from sre.corpora.nist.sphere_tree import SphereSegment, SphereTree
from sre.corpora.protocol import Evaluation
from sre.errors import InputError, first_few, parameter
from sre.io.datadir import GENDER_NAMES, Utterance
from sre.io.lists import read_lines
from sre.io.trials import LABELS, Trials, join

log = logging.getLogger(__name__)

_CONDITIONS = 9
_KEY_COLUMNS = 5 + _CONDITIONS


@dataclass(frozen=True)
class ListOptions:
    task: Annotated[Literal["core", "extended"], "Which lists; the poster reports the core ones"] = "core"
    train_list: Annotated[Path | None, "In place of train/core.trn or train/coreext.trn"] = None
    trial_index: Annotated[Path | None, "In place of trials/core-core.ndx or trials/coreext-coreext.ndx"] = None
    trial_key: Annotated[Path | None, "In place of keys/core-core.trialkey.csv or its coreext form"] = None
    model_key: Annotated[Path | None, "In place of keys/core.modelkey.csv or its coreext form"] = None
    use_key: Annotated[bool, "If false, list every trial of the index, without labels, as a submission needs"] = True


def read_sre2010(tree: SphereTree, options: ListOptions) -> Evaluation:
    name = "core" if options.task == "core" else "coreext"
    train_list = _required(options.train_list or tree.root / "train" / f"{name}.trn", parameter("train_list"))
    index = _required(options.trial_index or tree.root / "trials" / f"{name}-{name}.ndx", parameter("trial_index"))
    trials, wanted_tests = _read_index(index)
    lists = {"trials": trials}
    if options.use_key:
        key = options.trial_key or tree.root / "keys" / f"{name}-{name}.trialkey.csv"
        remedy = f"{parameter('trial_key')}, or pass {parameter('use_key', False)}"
        lists = _apply_key(_required(key, remedy), trials, index)
    trials = lists["trials"]
    models = {trials.models[number] for number in np.unique(trials.model_index)}
    tests = [wanted_tests[number] for number in np.unique(trials.test_index)]
    enroll = _locate(tree, _read_train_list(train_list, models), train_list)
    model_key = options.model_key or tree.root / "keys" / f"{name}.modelkey.csv"
    speakers = _read_model_key(model_key) if options.model_key or model_key.exists() else {}
    persons = {u.speaker: f"{speakers[u.speaker]}-{u.gender}" if u.speaker in speakers else u.speaker for u in enroll}
    persons |= {test.key: test.key for test in tests}
    if trials.is_target is not None:
        targets = trials.take(trials.is_target)
        persons |= {trials.tests[t]: persons[trials.models[m]] for m, t in zip(targets.model_index, targets.test_index)}
    return Evaluation(enroll, _locate(tree, tests, index), lists, persons, {t.key: t.segment.stem for t in tests})


@dataclass(frozen=True)
class _Wanted:
    key: str
    speaker: str
    gender: str
    segment: SphereSegment
    listed: str


def _required(path: Path, remedy: str) -> Path:
    if not path.is_file():
        raise InputError(
            f"{path}: no such file; check the corpus directory and {parameter('task')}, or name the file with {remedy}"
        )
    return path


def _parse_line(place: str, line: str) -> tuple[str, str, list[tuple[SphereSegment, str]]]:
    """`MODEL SEX PATH:SIDE...`. A file of summed sides names none."""
    model, *rest = line.replace(",", " ").split()
    if len(rest) < 2 or rest[0].lower() not in GENDER_NAMES:
        raise InputError(f"{place}: cannot read '{line[:80]}'; expected 'MODEL m|f PATH.sph:SIDE'")
    files = [word.partition(":") for word in rest[1:]]
    return (
        model,
        GENDER_NAMES[rest[0].lower()],
        [(SphereSegment.parse(p, side or "A", place), p) for p, _, side in files],
    )


def _read_train_list(path: Path, models: set[str]) -> list[_Wanted]:
    wanted = []
    for number, line in read_lines(path):
        model, gender, files = _parse_line(f"{path}, line {number}", line)
        if model in models:
            wanted += [_Wanted(f"{model}-{segment}", model, gender, segment, listed) for segment, listed in files]
    if missing := sorted(models - {item.speaker for item in wanted}):
        raise InputError(
            f"{path}: {len(missing)} model(s) of the trials are missing ({first_few(missing)}); "
            "use the training list of the same task"
        )
    return wanted


def _read_index(path: Path) -> tuple[Trials, list[_Wanted]]:
    models: dict[str, int] = {}
    tests: dict[str, int] = {}
    spellings: dict[str, int] = {}  # The extended index has millions of lines, but few distinct ends.
    wanted = []
    model_index, test_index = array("i"), array("i")
    for number, line in read_lines(path):
        model = line.split(None, 1)[0]
        if (rest := line[len(model) :]) not in spellings:
            _, gender, ((segment, listed), *more) = _parse_line(f"{path}, line {number}", line)
            if more:
                raise InputError(f"{path}, line {number}: several test files; a trial has one")
            if str(segment) not in tests:
                wanted.append(_Wanted(str(segment), str(segment), gender, segment, listed))
            spellings[rest] = tests.setdefault(str(segment), len(tests))
        model_index.append(models.setdefault(model, len(models)))
        test_index.append(spellings[rest])
    if not models:
        raise InputError(f"{path}: no trials; fetch the file again")
    return Trials(list(models), list(tests), np.array(model_index), np.array(test_index)), wanted


def _apply_key(path: Path, trials: Trials, index: Path) -> dict[str, Trials]:
    """The scored trials with their labels, and those of each common condition."""
    models: dict[str, int] = {}
    tests: dict[str, int] = {}
    model_index, test_index, marks = array("i"), array("i"), bytearray()
    for position, (number, line) in enumerate(read_lines(path)):
        cells = line.split(",")
        label = cells[3].strip().lower() if len(cells) >= _KEY_COLUMNS else ""
        if label not in LABELS and position == 0:  # the header
            continue
        flags = "".join(cells[4:_KEY_COLUMNS]).replace(" ", "").upper()
        if label not in LABELS or len(flags) != 1 + _CONDITIONS or flags.strip("YN"):
            raise InputError(
                f"{path}, line {number}: cannot read '{line[:80]}'; expected "
                "'MODEL,SEGMENT,SIDE,target|nontarget' and then Y or N for SCORED and CC1 to CC9"
            )
        model_index.append(models.setdefault(cells[0].strip(), len(models)))
        test_index.append(tests.setdefault(f"{cells[1].strip()}-{cells[2].strip().upper()}", len(tests)))
        marks += (("Y" if label == "target" else "N") + flags).encode()
    rows = join(trials, Trials(list(models), list(tests), np.array(model_index), np.array(test_index)))
    if len(missing := np.flatnonzero(rows < 0)):
        raise InputError(
            f"{path}: {len(missing)} trial(s) of {index} are missing "
            f"({first_few([trials.name(row) for row in missing[:6]])}); use the key of the same task"
        )
    is_target, is_scored, *conditions = (
        np.frombuffer(marks, np.uint8).reshape(-1, 2 + _CONDITIONS)[rows] == ord("Y")
    ).T
    if not is_scored.any():
        raise InputError(f"{path}: none of the trials is marked as scored; check that SCORED is its fifth column")
    trials = replace(trials, is_target=is_target)
    lists = {"trials": trials.take(is_scored)}
    for number, members in enumerate(conditions, 1):
        if len(np.unique(is_target[is_scored & members])) == 2:
            lists[f"trials_cc{number}"] = trials.take(is_scored & members)
        else:
            log.warning("%s: CC%d lacks target or non-target trials, so it is not reported", path, number)
    return lists


def _read_model_key(path: Path) -> dict[str, str]:
    rows = ([cell.strip() for cell in line.split(",")] for _, line in read_lines(path))
    return {row[0]: row[1] for row in rows if len(row) > 1 and row[1] not in ("", "NOT_SCORED")}


def _locate(tree: SphereTree, wanted: list[_Wanted], listing: Path) -> list[Utterance]:
    found = [(item, tree.find(item.segment, item.listed)) for item in wanted]
    if missing := sorted({item.listed for item, path in found if path is None}):
        raise InputError(
            f"{listing}: {len(missing)} of its files are nowhere under {tree.root} ({first_few(missing)}); "
            "unpack every disc there"
        )
    return [tree.utterance(item.key, item.speaker, item.gender, item.segment, path) for item, path in found if path]
