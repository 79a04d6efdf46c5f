"""The channel and gender of models and tests, from their data directories."""

from collections.abc import Sequence
from pathlib import Path

from sre.conditions import Sides, common_channel
from sre.errors import InputError, first_few
from sre.io.datadir import Utterance, read_data_dir


def model_sides(enroll_dir: Path | None, names: Sequence[str]) -> Sides:
    """For speakers of an enrolment directory. Without a directory nothing is known."""
    return _sides(enroll_dir, names, "speaker")


def test_sides(test_dir: Path | None, names: Sequence[str]) -> Sides:
    """For utterances of a test directory. Without a directory nothing is known."""
    return _sides(test_dir, names, "key")


def sides_of(groups: Sequence[Sequence[Utterance]]) -> Sides:
    channels = [common_channel([utterance.channel for utterance in group]) for group in groups]
    return Sides.named(channels, [group[0].gender for group in groups])


def _sides(directory: Path | None, names: Sequence[str], named_by: str) -> Sides:
    if directory is None:
        return Sides.named([""] * len(names), [""] * len(names))
    groups: dict[str, list[Utterance]] = {}
    for utterance in read_data_dir(directory):
        groups.setdefault(getattr(utterance, named_by), []).append(utterance)
    if missing := [name for name in names if name not in groups]:
        raise InputError(f"{directory}/utt2spk lacks {len(missing)} id(s) that trials name: {first_few(missing)}")
    return sides_of([groups[name] for name in names])
