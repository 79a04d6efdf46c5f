"""The training list of each role, and its subsets by channel and gender."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sre.conditions import ROOM, TELEPHONE
from sre.data.sets import ROLE_SETS
from sre.errors import InputError
from sre.io.datadir import Utterance

# Audio of unknown channel counts as landline telephone.
CHANNEL_SUBSETS = {
    "telephone": (*TELEPHONE, ""),
    "microphone": ROOM,
    "landline": ("landline", "tel", ""),
    "cellular": ("cellular",),
}
GENDER_SUBSETS = {"male": "m", "female": "f"}
CHANNEL_ROLE_SETS = {
    "train_u_tel": CHANNEL_SUBSETS["telephone"],
    "train_u_mic": ("mic",),
    "train_u_interview": ("interview",),
}


def training_lists(data: Path, given: Mapping[str, Sequence[Utterance]]) -> dict[str, list[Utterance]]:
    """`train`, the union of the given lists; `train_default`, the given `train`; and a list for every role."""
    union = _union(data, given)
    lists = {name: [union[utterance.key] for utterance in utterances] for name, utterances in given.items()}
    default = lists["train_default"] = lists["train"]
    for name in ROLE_SETS:
        channels = CHANNEL_ROLE_SETS.get(name)
        lists.setdefault(name, [u for u in default if channels is None or u.channel in channels])
    return lists | {"train": [union[key] for key in sorted(union)]}


def subsets(utterances: Sequence[Utterance]) -> Iterator[tuple[str, list[Utterance]]]:
    """The relative path and the utterances of each subset, such as `telephone`, `male` and `male/telephone`."""
    parents = {"": utterances}
    for name, gender in GENDER_SUBSETS.items():
        parents[f"{name}/"] = chosen = [u for u in utterances if u.gender == gender]
        yield name, chosen
    for parent, members in parents.items():
        for name, channels in CHANNEL_SUBSETS.items():
            yield parent + name, [u for u in members if u.channel in channels]


def _union(data: Path, given: Mapping[str, Sequence[Utterance]]) -> dict[str, Utterance]:
    """One list may know a channel or a gender that another leaves out, but none may contradict another."""
    union: dict[str, Utterance] = {}
    facts: dict[tuple[str, str], tuple[object, str]] = {}
    for name, utterances in given.items():
        for u in utterances:
            union.setdefault(u.key, u)
            for what, key, value in [
                ("speaker or segment", u.key, (u.speaker, u.recording, u.start, u.end, u.side, u.augment)),
                ("audio", u.recording, u.source),
                ("channel", u.key, u.channel),
                ("gender", u.speaker, u.gender),
            ]:
                if value and (first := facts.setdefault((what, key), (value, name)))[0] != value:
                    raise InputError(
                        f"{data / name} gives {key} another {what} than {data / first[1]} does; "
                        "the training lists share their ids, so correct or rename one"
                    )
    for key, u in union.items():
        channel, gender = (facts.get(fact, ("", ""))[0] for fact in [("channel", key), ("gender", u.speaker)])
        if (channel, gender) != (u.channel, u.gender):
            union[key] = replace(u, channel=str(channel), gender=str(gender))
    return union
