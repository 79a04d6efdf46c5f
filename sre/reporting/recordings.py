"""The audio behind the models and the tests of a trial list."""

from dataclasses import dataclass
from pathlib import Path

from sre.conditions import common_channel
from sre.errors import InputError, first_few
from sre.io.datadir import Utterance, read_data_dir
from sre.io.trials import Trials

FILES_SHOWN = 3


@dataclass(frozen=True)
class Recordings:
    """One side of a trial list: each of its ids, with the utterances of a data directory that it stands for."""

    role: str
    directory: Path
    ids: list[str]
    groups: list[list[Utterance]]

    def channel(self, index: int) -> str:
        return common_channel([utterance.channel for utterance in self.groups[index]])

    def files(self, index: int) -> list[tuple[str, str]]:
        """Where to listen: the role, and a file or command with any side and times."""
        group = self.groups[index]
        more = [f"and {len(group) - FILES_SHOWN} more"] if len(group) > FILES_SHOWN else []
        places = [*map(_place, group[:FILES_SHOWN]), *more]
        return [("" if line else self.role, place) for line, place in enumerate(places)]


def read_recordings(trials: Trials, enroll_dir: Path, test_dir: Path) -> tuple[Recordings, Recordings]:
    """Of the models, and of the tests."""

    def side(role: str, directory: Path, ids: list[str], named_by: str) -> Recordings:
        return Recordings(role, directory, ids, utterances_of(directory, ids, named_by))

    return side("enrolment", enroll_dir, trials.models, "speaker"), side("test", test_dir, trials.tests, "key")


def utterances_of(directory: Path, ids: list[str], named_by: str) -> list[list[Utterance]]:
    groups: dict[str, list[Utterance]] = {name: [] for name in ids}
    for utterance in read_data_dir(directory):
        groups.get(getattr(utterance, named_by), []).append(utterance)
    if missing := [name for name, group in groups.items() if not group]:
        raise InputError(f"{directory}/utt2spk lacks {len(missing)} id(s) that trials name: {first_few(missing)}")
    return list(groups.values())


def _place(utterance: Utterance) -> str:
    details = [f"channel {utterance.side + 1}"] if utterance.side else []
    if utterance.start or utterance.end is not None:
        details.append(
            f"{utterance.start:.2f} s to " + ("the end" if utterance.end is None else f"{utterance.end:.2f} s")
        )
    return f"{utterance.source} ({', '.join(details)})" if details else utterance.source
