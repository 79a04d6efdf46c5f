"""Random cuts of a recording, from which a system learns about less speech."""

import logging
from collections.abc import Iterator

import numpy as np

from sre.arrays import Floats
from sre.corpora.seeds import generator_of
from sre.errors import InputError
from sre.io.datadir import Utterance
from sre.io.utterances import UtteranceLoader
from sre.system.hearing import Heard
from sre.vad.level import RATE

log = logging.getLogger(__name__)


def cuts_of(utterance: Utterance, count: int, seconds: tuple[float, float], whole_share: float) -> Iterator[Heard]:
    """Their lengths are spread evenly in the logarithm, and depend on the recording's id alone."""
    try:
        samples, other = UtteranceLoader(RATE).load(utterance)
    except InputError as error:  # Only --skip-bad-audio lets a recipe come this far.
        log.warning("Passing over %s: %s", utterance.key, error)
        return
    rng, shortest = generator_of(0, utterance.key), seconds[0] * RATE
    longest = min(len(samples), seconds[1] * RATE)
    shares = (np.arange(count) + rng.random(count)) / count
    lengths: Floats = np.minimum(shortest * (longest / shortest) ** shares, len(samples))
    for length in [*lengths.astype(int), *[len(samples)] * (rng.random() < whole_share)]:
        start = rng.integers(len(samples) - length + 1)
        cut = np.s_[start : start + length]
        yield Heard.of(samples[cut], None if other is None else other[cut], utterance.channel, utterance.gender)
