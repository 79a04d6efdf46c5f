"""Made-up sounds that are not speech, at 8 kHz and any level."""

import numpy as np
from numpy.random import Generator

from sre.arrays import Floats
from sre.corpora import effects
from sre.corpora.effects import RATE

CALL_TONES = [(440, 480), (400, 450), (425,), (350, 440), (480, 620), (400,), (1000,), (1400,), (1100,), (2100,)]
DTMF_ROWS, DTMF_COLUMNS = (697, 770, 852, 941), (1209, 1336, 1477, 1633)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _wave(hertz: Floats, heights: Floats) -> Floats:
    """Harmonics of these heights, on a pitch that is given for each sample."""
    phase = (2 * np.pi / RATE * np.cumsum(hertz) % (2 * np.pi)).astype(np.float32)
    audible = max(1, int(RATE / 2 / hertz.max()))
    return sum(np.float32(height) * np.sin(number * phase) for number, height in enumerate(heights[:audible], 1))


def _timbre(rng: Generator) -> Floats:
    numbers = np.arange(1, rng.choice([1, 2, 3, 4, 6, 12, 30]) + 1)
    heights = numbers ** -rng.uniform(-0.2, 2) * rng.lognormal(0, rng.uniform(0, 0.8), len(numbers))
    return heights * (numbers % 2 if rng.random() < 0.25 else 1)


def _chord(hertz: tuple[float, ...], length: int, timbre: Floats) -> Floats:
    return sum(_wave(np.full(length, float(each)), timbre) for each in hertz)


def tones(rng: Generator, length: int) -> Floats:
    """Ring, busy and dial tones, beeps, bells and sirens."""
    time, kind = np.arange(length) / RATE, rng.random()
    timbre = _timbre(rng) if rng.random() < 0.35 else np.ones(1)
    if kind < 0.45:
        sound = _chord(CALL_TONES[rng.integers(len(CALL_TONES))], length, timbre)
    elif kind < 0.7:
        sound = _chord(tuple(log_uniform(rng, 120, 3500) for _ in range(rng.integers(1, 4))), length, timbre)
    else:
        cycle = time * log_uniform(rng, 0.1, 25) + rng.random()
        swing = [np.sin(2 * np.pi * cycle), cycle % 1 * 2 - 1, np.sign(cycle % 1 - 0.5)][rng.integers(3)]
        sound = _wave(log_uniform(rng, 350, 2200) * np.exp(log_uniform(rng, 0.02, 0.55) * swing), timbre)
    if rng.random() < 0.25:
        sound *= 1 + rng.uniform(0.3, 1) * np.sin(2 * np.pi * log_uniform(rng, 2, 50) * time)
    on, off = log_uniform(rng, 0.05, 4), log_uniform(rng, 0.04, 3)
    since = time % (on + off)
    decay = np.exp(-since * log_uniform(rng, 1, 15)) if rng.random() < 0.2 else 1
    return sound * (since < on) * decay if rng.random() < 0.8 else sound


def dialling(rng: Generator, length: int) -> Floats:
    on, off, irregular = log_uniform(rng, 0.04, 0.4), log_uniform(rng, 0.01, 0.4), rng.choice([0, 0.4])
    parts = []
    while sum(map(len, parts)) < length:
        held, pause = (int(RATE * seconds * rng.lognormal(0, irregular)) for seconds in (on, off))
        parts += [_chord((rng.choice(DTMF_ROWS), rng.choice(DTMF_COLUMNS)), held, np.ones(1)), np.zeros(pause)]
    return np.concatenate(parts)[:length]


def melody(rng: Generator, length: int) -> Floats:
    """A ring tone's or a music box's tune."""
    beat, timbre, root = log_uniform(rng, 0.07, 0.6), _timbre(rng), log_uniform(rng, 90, 1100)
    decay, vibrato, legato = (
        rng.choice([0, 1]) * log_uniform(rng, 1, 15),
        rng.choice([0, 0, 0.02]),
        rng.uniform(0.6, 1.3),
    )
    intervals = [(0,), (0,), (0,), (0, 7), (0, 4, 7), (-12, 0)][rng.integers(6)]
    sound, start, arched = np.zeros(length + 2 * RATE * 2), 0, rng.random() < 0.4
    while start < length:
        step = int(RATE * beat * rng.choice([1, 1, 1, 2]))
        time = np.arange(int(step * legato)) / RATE
        hertz = root * 2 ** (rng.integers(-6, 9) / 12) * (1 + vibrato * rng.random() * np.sin(35 * time))
        envelope = np.hanning(len(time)) if arched else np.exp(-decay * time)
        sound[start : start + len(time)] += envelope * sum(_wave(hertz * 2 ** (i / 12), timbre) for i in intervals)
        start += step
    return sound[:length]


def clicks(rng: Generator, length: int, recorded: list[Floats]) -> Floats:
    """Typing, knocks and crackle."""
    gap, irregular, real = log_uniform(rng, 0.03, 0.7), rng.choice([0, 0.3, 0.7]), rng.random() < 0.4
    time = np.arange(RATE // 4) / RATE
    decay, ring = np.exp(-time / log_uniform(rng, 0.0002, 0.04)), log_uniform(rng, 80, 3500)
    colour, ringing = np.hanning(rng.integers(3, 14)), rng.choice([0, 0, 1, 5])
    sound, start = np.zeros(length), 0
    while start < length:
        if real:
            click = recorded[rng.integers(len(recorded))]
        else:
            burst = np.convolve(rng.standard_normal(len(time)), colour / colour.sum(), "same")
            click = decay * (burst + ringing * np.sin(2 * np.pi * ring * rng.lognormal(0, 0.1) * time))
        sound[start : start + len(click)] += click[: length - start] * rng.lognormal(0, irregular)
        start += 1 + int(RATE * gap * rng.lognormal(0, irregular))
    return sound


def hum(rng: Generator, length: int) -> Floats:
    hertz = rng.choice([50, 60, 100, 120, log_uniform(rng, 40, 300)])
    return _wave(hertz * (1 + log_uniform(rng, 1e-5, 2e-3) * effects.wander(rng, length, RATE)), _timbre(rng))


def hiss(rng: Generator, length: int) -> Floats:
    if rng.random() < 0.5:
        return effects.noise(rng, str(rng.choice(effects.NOISES)), length)
    hertz = np.fft.rfftfreq(size := 1 << int(length).bit_length(), 1 / RATE).clip(min=20)
    colour = hertz ** -rng.choice([0, 0.5, 1, rng.uniform(-0.5, 1.5)])
    if rng.random() < 0.3:
        colour /= 1 + (np.log(hertz / log_uniform(rng, 100, 3000)) / log_uniform(rng, 0.05, 1)) ** 4
    return np.fft.irfft(np.fft.rfft(rng.standard_normal(size)) * colour)[:length]


def gusts(rng: Generator, length: int) -> Floats:
    """Noise that comes and goes at the pace of syllables, or a modem's."""
    envelope = effects.wander(rng, length, RATE * log_uniform(rng, 0.08, 1))
    return hiss(rng, length) * (envelope > 0 if rng.random() < 0.3 else np.exp(rng.uniform(0.3, 1.5) * envelope))
