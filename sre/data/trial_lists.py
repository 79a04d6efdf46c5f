"""The trial and identification lists of a test directory: checked, and copied in clean form."""

import filecmp
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sre.arrays import Ints
from sre.errors import InputError, first_few
from sre.io.trials import Trials, read_trials, union, write_trials

FURTHER_LISTS = ("trials_?*", "ident_?*")


def read_trial_lists(test_dir: Path, models: list[str], tests: list[str], need_labels: bool) -> dict[str, Trials]:
    """The lists by file name, and `pairs`: all that must be scored, starting with the trials in their own order."""
    if not (test_dir / "trials").exists():
        raise InputError(f"{test_dir} has no file named trials; list there 'model test target|nontarget'")
    trials = _read(test_dir / "trials", models, tests)
    _check_main_list(test_dir / "trials", trials, need_labels)
    lists = {"trials": trials}
    pairs = replace(trials, is_target=None)
    for path in further_lists(test_dir):
        further = _read(path, models, tests)
        pairs, rows = union(pairs, further)
        lists[path.name] = _labelled_like(trials, further, rows, path)
        if need_labels and lists[path.name].is_target is None:
            raise InputError(f"{path} has no labels; end every line of a dev list in target or nontarget")
    return lists | {"pairs": pairs}


def write_trial_lists(test_dir: Path, lists: dict[str, Trials]) -> None:
    """Unchanged files keep their time, which is all that later stages know of a long list."""
    for path in further_lists(test_dir):
        if path.name not in lists:
            path.unlink()
    draft = test_dir / ".draft"
    for name, trials in lists.items():
        write_trials(draft, trials)
        filecmp.clear_cache()
        if not (test_dir / name).is_file() or not filecmp.cmp(draft, test_dir / name, shallow=False):
            draft.replace(test_dir / name)
    draft.unlink(missing_ok=True)


def further_lists(test_dir: Path) -> list[Path]:
    paths = (path for pattern in FURTHER_LISTS for path in test_dir.glob(pattern))
    return sorted(path for path in paths if not path.name.endswith("~") and not path.is_dir())


def _read(path: Path, models: list[str], tests: list[str]) -> Trials:
    trials = read_trials(path)
    enroll_name = path.parent.name.removesuffix("test") + "enroll"
    model_numbers = _numbers(path, trials.models, models, f"model(s) are not speakers in {enroll_name}/utt2spk")
    test_numbers = _numbers(path, trials.tests, tests, f"test(s) are not utterances in {path.parent.name}/utt2spk")
    return Trials(models, tests, model_numbers[trials.model_index], test_numbers[trials.test_index], trials.is_target)


def _numbers(path: Path, names: Sequence[str], known: Sequence[str], complaint: str) -> Ints:
    number = {name: index for index, name in enumerate(known)}
    if missing := sorted(name for name in names if name not in number):
        raise InputError(
            f"{path}: {len(missing)} {complaint} and so have no audio ({first_few(missing)}); "
            "add them, or remove their trials"
        )
    return np.array([number[name] for name in names], np.int32)


def _check_main_list(path: Path, trials: Trials, need_labels: bool) -> None:
    if not len(trials):
        raise InputError(f"{path} is empty; list there 'model test target|nontarget'")
    if not need_labels:
        return
    if trials.is_target is None:
        raise InputError(
            f"{path} has no labels; fusion and calibration learn from dev, so end every line in target or nontarget"
        )
    if trials.is_target.all() or not trials.is_target.any():
        absent = "nontarget" if trials.is_target.all() else "target"
        raise InputError(f"{path} has no {absent} trials; fusion and calibration need both kinds, so add some")


def _labelled_like(trials: Trials, further: Trials, rows: Ints, path: Path) -> Trials:
    """A list without labels takes them from the main one; a list with labels must agree with it."""
    if trials.is_target is None:
        return further
    is_shared = rows < len(trials)
    if further.is_target is None:
        return replace(further, is_target=trials.is_target[rows]) if is_shared.all() else further
    shared = np.flatnonzero(is_shared)
    differing = shared[further.is_target[shared] != trials.is_target[rows[shared]]]
    if len(differing):
        raise InputError(
            f"{path}: {len(differing)} trial(s) have the opposite label in {path.parent / 'trials'} "
            f"({first_few([further.name(row) for row in differing[:6]])}); correct one of the lists"
        )
    return further
