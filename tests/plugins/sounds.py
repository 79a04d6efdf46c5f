"""Voices and other sounds for the tests, at 8 kHz on the int16 scale."""

import numpy as np

from sre.corpora.channels import record
from sre.corpora.voices import draw_voice, speak

RATE = 8000


def demo_voice(seed=0, seconds=6.0, channel="landline"):
    rng = np.random.default_rng(seed)
    return record(speak(draw_voice("mf"[seed % 2], rng, rng), seconds, rng), channel, rng)[0].astype(np.float32)


def sines(seconds, *hertz):
    return np.sin(2 * np.pi * np.outer(hertz, np.arange(int(seconds * RATE))) / RATE).sum(axis=0)


def pause(seconds):
    return np.zeros(int(seconds * RATE))


def unit(sound):
    """At a power of 1 while it sounds."""
    return sound / sound[sound != 0].std()


def hum(length, hertz, harmonics, drift_hertz=0.0):
    time = np.arange(length) / RATE
    cycles = hertz * time + drift_hertz / 0.4 * np.sin(0.4 * time)
    return unit(sum(np.sin(2 * np.pi * number * cycles + number) / number for number in range(1, harmonics + 1)))


def _other_sounds():
    rng = np.random.default_rng(0)
    keys = [(697, 1209), (770, 1336), (852, 1477), (941, 1336), (697, 1477), (852, 1209)] * 2
    notes = 440 * 2 ** (np.array([7, 5, -3, -1, 4, 2, -7, -5, 2, 0, -8, -5, 0]) / 12)
    click = np.exp(-np.arange(400) / 50)
    return {
        "ringback": np.r_[sines(2, 440, 480), pause(4)],
        "beep": np.r_[sines(0.5, 1000), pause(0.5)],
        "busy tone": np.tile(np.r_[sines(0.5, 480, 620), pause(0.5)], 4),
        "DTMF": np.concatenate([np.r_[sines(0.12, *key), pause(0.1)] for key in keys]),
        "melody": np.concatenate([sines(0.25, note, 2 * note, 3 * note) * np.hanning(2000) for note in notes]),
        "clicks": np.concatenate([np.r_[rng.normal(size=400) * click, pause(rng.uniform(0, 0.2))] for _ in range(25)]),
        "hiss": np.r_[pause(1), rng.normal(size=4 * RATE)],
    }


OTHER_SOUNDS = {name: unit(sound) for name, sound in _other_sounds().items()}
