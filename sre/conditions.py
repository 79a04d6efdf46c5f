"""Channels and genders, and the routes that send a trial to the model that suits it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sre.arrays import Ints, Mask
from sre.errors import InputError

TELEPHONE = ("landline", "cellular", "tel")
ROOM = ("mic", "interview")
CHANNELS = ("", *TELEPHONE, *ROOM)  # The empty name is "unknown".
GENDERS = ("", "m", "f")
TASKS = ("single", "cross")
ROUTES = ("all", *TASKS, "telephone", "microphone", "male", "female")

UNKNOWN, TELEPHONE_GROUP, ROOM_GROUP = range(3)
_GROUPS = np.array([UNKNOWN] + [TELEPHONE_GROUP] * len(TELEPHONE) + [ROOM_GROUP] * len(ROOM), np.int8)


@dataclass(frozen=True)
class Traits:
    """What is known about some models or tests, as indices into CHANNELS and GENDERS."""

    channel: Ints
    gender: Ints

    @classmethod
    def named(cls, channels: Sequence[str], genders: Sequence[str]) -> Self:
        return cls(
            np.array([CHANNELS.index(channel) for channel in channels], np.int8),
            np.array([GENDERS.index(gender) for gender in genders], np.int8),
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(np.concatenate([part.channel for part in parts]), np.concatenate([part.gender for part in parts]))

    def __len__(self) -> int:
        return len(self.channel)

    def take(self, index: Any) -> Self:
        return type(self)(self.channel[index], self.gender[index])

    @property
    def group(self) -> Ints:
        """UNKNOWN, TELEPHONE_GROUP or ROOM_GROUP."""
        return _GROUPS[self.channel]


def common_channel(channels: Sequence[str]) -> str:
    """The channel of a model that was enrolled from recordings on these channels."""
    distinct = set(channels)
    if len(distinct) == 1:
        return distinct.pop()
    return "tel" if distinct <= set(TELEPHONE) else "mic" if distinct <= set(ROOM) else ""


def on_route(route: str, models: Traits, tests: Traits, is_cross: Mask | None = None) -> Mask:
    """Which trials meet every condition of a route such as `female+telephone`.

    `is_cross` marks the cross-channel trials, where more is known of them than their channels.
    """
    chosen = np.ones(np.broadcast_shapes(models.channel.shape, tests.channel.shape), bool)
    for condition in route.split("+"):
        if condition in TASKS:
            chosen &= (models.channel != tests.channel if is_cross is None else is_cross) == (condition == "cross")
        elif condition in ("telephone", "microphone"):
            group = TELEPHONE_GROUP if condition == "telephone" else ROOM_GROUP
            chosen &= (models.group == group) & (tests.group == group)
        elif condition in ("male", "female"):
            chosen &= models.gender == GENDERS.index(condition[0])
        elif condition != "all":
            raise InputError(f"unknown route '{route}'; join any of {', '.join(ROUTES)} with +")
    return chosen
