"""Plans the altered copies of a training set. Each copy is an utterance with a spec for sre.corpora.augment."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from sre.corpora.augment import EFFECTS, MAX_SPEED, MIN_SPEED, Spec
from sre.corpora.recordings import cut
from sre.corpora.seeds import generator_of, seed_of
from sre.errors import InputError, parameter
from sre.io.datadir import Utterance

MAX_COPIES = 100


@dataclass(frozen=True)
class CopyOptions:
    copies: Annotated[int, "Altered copies of each recording that keep its speaker"] = 1
    speeds: Annotated[str, "Speed factors, such as 0.9,1.1; each adds one more copy, under a new speaker"] = ""
    effects: Annotated[str, "The effects that copies draw from; empty for none"] = ",".join(EFFECTS)
    effect_probability: Annotated[float, "Chance of each effect; a copy at normal speed gets at least one"] = 0.5
    piece_seconds: Annotated[float, "Cut copies into pieces of about this length, each altered anew; 0 for never"] = 0
    max_hours: Annotated[float, "Add no more audio than this, by leaving speakers' copies out; 0 for no limit"] = 0
    seed: Annotated[int, "Another seed gives other rooms, handsets and noise"] = 0

    def __post_init__(self) -> None:
        if unknown := set(_words(self.effects)) - set(EFFECTS):
            raise InputError(
                f"{parameter('effects')}: unknown effect '{min(unknown)}'; join any of {', '.join(EFFECTS)} with commas"
            )
        if not 0 <= self.copies <= MAX_COPIES:
            raise InputError(f"{parameter('copies')} must be from 0 to {MAX_COPIES}")
        if not 0 <= self.effect_probability <= 1:
            raise InputError(f"{parameter('effect_probability')} must be from 0 to 1")
        if self.max_hours < 0 or (self.piece_seconds and self.piece_seconds < 1):
            raise InputError(
                f"{parameter('max_hours')} must not be negative, "
                f"and {parameter('piece_seconds')} must be 0 or at least 1"
            )
        if not self.speed_factors() and not self.copies:
            raise InputError(f"nothing to add; give {parameter('copies')} above 0, or {parameter('speeds')}")
        if self.copies > (1 if self.piece_seconds else 0) and not _words(self.effects):
            raise InputError(
                f"without {parameter('effects')} the copies would be duplicates; "
                f"use {parameter('copies', 0)}, or 1 to cut pieces"
            )

    def speed_factors(self) -> list[float]:
        try:
            factors = sorted({round(float(word), 3) for word in _words(self.speeds)})
            if not all(MIN_SPEED <= factor <= MAX_SPEED and factor != 1 for factor in factors):
                raise ValueError
        except ValueError:
            raise InputError(
                f"{parameter('speeds')} takes factors from {MIN_SPEED:g} to {MAX_SPEED:g} but 1, as in 0.9,1.1"
            ) from None
        return factors


def plan_copies(
    utterances: Sequence[Utterance], seconds_of: Callable[[Utterance], float | None], options: CopyOptions
) -> Iterator[tuple[Utterance, float]]:
    """Each copy with its seconds. `seconds_of` is asked only about recordings in use, and passes one over with None."""
    variants = [(1.0, number + 1) for number in range(options.copies)] + [(s, 0) for s in options.speed_factors()]
    wanted = [(utterance, speed, number) for utterance in utterances for speed, number in variants]
    # A limit takes a speaker's recordings together, because subspaces learn from how they differ.
    wanted.sort(key=lambda item: (seed_of(options.seed, item[0].speaker, *item[1:]), item[0].key))
    seconds_left = 3600 * options.max_hours or math.inf
    for utterance, speed, number in wanted:
        if (seconds := seconds_of(utterance)) is None:
            continue
        if speed == 1:
            copy = replace(utterance, key=f"{utterance.key}-aug{number}")
        else:
            copy = replace(utterance, key=f"sp{speed:g}-{utterance.key}", speaker=f"sp{speed:g}-{utterance.speaker}")
        for piece, length in cut(copy, seconds, options.piece_seconds * speed):
            seconds_left -= length / speed
            if seconds_left < 0:
                return
            yield replace(piece, augment=_draw_spec(piece.key, speed, options)), length / speed


def _draw_spec(key: str, speed: float, options: CopyOptions) -> str:
    rng = generator_of(options.seed, key)
    allowed = [effect for effect in EFFECTS if effect in _words(options.effects)]
    effects = [effect for effect in allowed if rng.random() < options.effect_probability]
    if allowed and not effects and speed == 1:
        effects = [allowed[rng.integers(len(allowed))]]
    return str(Spec(speed, tuple(effects), int(rng.integers(1 << 32)))) if effects or speed != 1 else ""


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()
