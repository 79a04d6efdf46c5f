"""Mixes speech, other sounds and channels into scenes. The labels come from the levels of the parts."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import sounds
import soxr
from numpy.random import Generator
from scipy import ndimage
from sounds import log_uniform

from sre.arrays import Floats
from sre.corpora import channels, voices
from sre.corpora.effects import RATE, active_level, amplitude
from sre.vad.cues import STEP, speech_cues
from sre.vad.gate_network import BACKING, DEMO_VOICE, INTRUDER, OUTPUTS, SPEECH
from sre.vad.hum import without_hum
from sre.vad.level import frame_powers

UNSURE = -1  # A label that the loss leaves out.
KINDS = {"music": 0.4, "tones": 0.12, "dialling": 0.04, "melody": 0.2, "clicks": 0.11, "hum": 0.03, "hiss": 0.06,
         "gusts": 0.04}  # fmt: skip
KINDS_OVER_SPEECH = {"music": 0.36, "tones": 0.32, "dialling": 0.05, "melody": 0.09, "clicks": 0.14, "gusts": 0.04}
TONAL = ("tones", "dialling")
FAR_ROOM = channels.Room(rt60=(0.3, 1.0), direct_db=(-8, 4))


@dataclass(frozen=True)
class Material:
    speech: list[Floats]  # Each collection's recordings, end to end.
    music: list[Floats]
    keys: list[Floats]


def make_scene(material: Material, rng: Generator) -> tuple[Floats, np.ndarray]:
    """The cues, and OUTPUTS x steps labels."""
    steps = int(log_uniform(rng, 5, 75)) if rng.random() < 0.3 else int(rng.integers(75, 350))
    length, is_demo = steps * STEP, rng.random() < 0.14
    dry, voice, background, intruder, tonal = np.zeros((5, length), np.float32)
    channel = _channel(rng) if not is_demo or rng.random() < 0.1 else rng.choice(list(channels.SIMULATED.values()))
    quiet_channel = channels.SimulatedChannel(channel.room, channel.microphone)

    def add_sound(start: int, end: int, decibels: float, kinds: dict[str, float]) -> None:
        kind = str(rng.choice(list(kinds), p=list(kinds.values())))
        sound = _sound(material, kind, rng, end - start)
        if rng.random() < 0.3:
            sound = channels.transmit(sound, _channel(rng), rng)
        # The louder half of sparse clicks is mostly silence.
        level = max(active_level(sound), 0.05 * np.abs(sound).max(), 1e-9)
        (tonal if kind in TONAL else intruder)[start:end] += sound * (amplitude(decibels) / level)

    edges = np.unique([0, *rng.integers(0, steps, rng.integers(0, 2 + steps // 80)) * STEP, length])
    edges[1:-1] += rng.integers(STEP // 4, size=len(edges) - 2) * 2
    speech_share = rng.choice([0, 0.55, 0.55, 0.55, 1, 1])
    for start, end in pairwise(edges):
        if rng.random() < speech_share:
            dry[start:end] = _speech(material, rng, end - start, is_demo) * amplitude(rng.normal(0, 4))
            heard = channels.transmit(dry[start:end], quiet_channel, rng)
            voice[start:end] = heard
            if channel.snr_db:
                background[start:end] = _noise(rng, end - start) * amplitude(-rng.uniform(*channel.snr_db))
        elif rng.random() < 0.85:
            add_sound(start, end, rng.uniform(-22, 20), KINDS)
    if speech_share and rng.random() < 0.35:
        start = int(rng.integers(length - STEP)) * (rng.random() < 0.6)
        end = min(length, start + int(RATE * log_uniform(rng, 0.3, 30)))
        add_sound(start, end, rng.uniform(-25, 8), KINDS_OVER_SPEECH)
    if rng.random() < 0.5:
        background += _noise(rng, length) * amplitude(-rng.uniform(8, 60))

    mixed = voice + background + intruder + tonal
    mixed *= min(1600 * amplitude(rng.uniform(-25, 6)), 32000 * rng.choice([1, 1, 3]) / (np.abs(mixed).max() + 1e-9))
    mixed = mixed.clip(-32000, 32000)
    if channel.codecs or rng.random() < 0.15:
        mixed = channels.transmit(mixed, channels.SimulatedChannel(codecs=channel.codecs or ("g711", "gsm")), rng)
    mixed = np.rint(mixed) if rng.random() < 0.8 else mixed
    labels = _labels(*(frame_powers(part, STEP) for part in (dry, voice, background, intruder, tonal)))
    labels[DEMO_VOICE] = np.where(labels[SPEECH] == 1, is_demo, UNSURE)
    return speech_cues(without_hum(mixed.astype(np.float32))), labels


def _labels(dry: Floats, voice: Floats, background: Floats, intruder: Floats, tonal: Floats) -> np.ndarray:
    """From each part's power in each step. Speech has an active level of about 1."""
    labels = np.full((len(OUTPUTS), len(dry)), UNSURE, np.int8)
    other = background + intruder + tonal
    spoken = dry > amplitude(-2 * 19)
    near_speech = ndimage.binary_dilation(dry > amplitude(-2 * 27), iterations=2) & (dry > 0)
    labels[SPEECH, ~near_speech | (voice < 0.02 * other)] = 0
    labels[SPEECH, spoken & (voice > 0.5 * other)] = 1
    # A tone spoils its band long before it is the louder sound.
    share = (intruder + 10 * tonal) / (voice + background + 1e-5)
    labels[INTRUDER, share > 1.5] = 1
    labels[INTRUDER, ndimage.maximum_filter1d(share, 3) < 0.15] = 0
    labels[INTRUDER, (labels[INTRUDER] == 0) & ~ndimage.binary_dilation(spoken, iterations=15)] = UNSURE
    lately = ndimage.uniform_filter1d(intruder + 3 * tonal, 5)
    labels[BACKING, ndimage.maximum_filter1d(lately, 3) < 1e-4 + 0.1 * background] = 0
    labels[BACKING, lately > amplitude(-2 * 24) + 1.5 * background] = 1
    labels[BACKING, labels[SPEECH] == 0] = UNSURE
    return labels


def _channel(rng: Generator) -> channels.SimulatedChannel:
    drawn = rng.choice(list(channels.SIMULATED.values()))
    return rng.choice([
        drawn, drawn, channels.SimulatedChannel(), channels.SimulatedChannel(snr_db=(0, 30)),
        channels.SimulatedChannel(FAR_ROOM, drawn.microphone, (3, 30)),
    ])  # fmt: skip


def _excerpt(source: Floats, rng: Generator, length: int, speed: float) -> Floats:
    needed = int(length * speed) + 8
    start = rng.integers(len(source) - needed)
    return soxr.resample(source[start : start + needed], RATE * speed, RATE, "LQ")[:length]


def _speech(material: Material, rng: Generator, length: int, is_demo: bool) -> Floats:
    """At an active level of 1, which is measured over enough time to hold some speech."""
    longer = length + 3 * RATE
    if is_demo:
        speech = voices.speak(voices.draw_voice(str(rng.choice(["m", "f"])), rng, rng), longer / RATE, rng)
    else:
        weights = np.array([len(collection) for collection in material.speech]) ** 0.75
        talkers = rng.choice(len(weights), rng.choice([1, 2], p=[0.92, 0.08]), p=weights / weights.sum())
        speeds = rng.lognormal(0, rng.choice([0.02, 0.16]), len(talkers))
        speech = sum(_excerpt(material.speech[talker], rng, longer, speed) for talker, speed in zip(talkers, speeds))
    return speech[:length] / max(active_level(speech), 1e-9)


def _noise(rng: Generator, length: int) -> Floats:
    noise = (sounds.hum if rng.random() < 0.12 else sounds.hiss)(rng, length)
    return noise / max(noise.std(), 1e-9)


def _sound(material: Material, kind: str, rng: Generator, length: int) -> Floats:
    if kind == "music":
        weights = np.sqrt([len(collection) for collection in material.music])
        collection = material.music[rng.choice(len(weights), p=weights / weights.sum())]
        return _excerpt(collection, rng, length, rng.choice([1, log_uniform(rng, 0.6, 1.7)], p=[0.3, 0.7]))
    sound = sounds.clicks(rng, length, material.keys) if kind == "clicks" else getattr(sounds, kind)(rng, length)
    return np.asarray(sound, np.float32)
