"""The recordings that scenes are cut from."""

import io
import re
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.random import Generator

from sre.arrays import Floats
from sre.corpora.effects import RATE

MAX_SECONDS = 240
# Asterisk keeps these among its spoken prompts.
NOT_SPOKEN = re.compile(r"/asterisk/sounds/.*(silence/|2tone|beep|confbridge-(join|leave)\.|tt-monkeys\.)")
LANGUAGES = ("en", "de", "fr", "es", "ru", "cmn", "hi", "ar", "tr", "vi", "sw", "ja")
VOCAL_PROGRAMS = (52, 53, 54, 85)  # General MIDI's sampled voices.


def read(source: Path | io.BytesIO) -> Floats:
    with soundfile.SoundFile(source) as file:
        samples = file.read(MAX_SECONDS * file.samplerate, "float32", always_2d=True).mean(axis=1)
        return soxr.resample(samples, file.samplerate, RATE)


def read_all(directory: Path) -> list[Floats]:
    paths = sorted(path for path in directory.rglob("*") if path.suffix in (".wav", ".flac", ".ogg", ".opus"))
    return [read(path) for path in paths if not NOT_SPOKEN.search(str(path))]


def read_aloud(rng: Generator, count: int) -> Iterator[Floats]:
    """Numbers in eSpeak's voices, so that a synthetic voice is speech and yet not the demo's."""
    for _ in range(count):
        voice = f"{rng.choice(LANGUAGES)}+{rng.choice(['m', 'f'])}{rng.integers(1, 6)}"
        text = ", ".join(map(str, rng.integers(10 ** rng.integers(1, 6, 8))))
        options = ["-v", voice, "-p", str(rng.integers(20, 80)), "-s", str(rng.integers(120, 210))]
        yield read(io.BytesIO(subprocess.check_output(["espeak-ng", *options, "--stdout", text])))


def play_instruments(rng: Generator, sound_font: Path) -> Iterator[Floats]:
    """Random tunes on each General MIDI instrument alone, which recorded music seldom offers."""
    for program in sorted(set(range(128)) - set(VOCAL_PROGRAMS)):
        events = bytearray([0, 0xC0, program])
        for _ in range(5):
            root, beat, chord = rng.integers(42, 84), rng.integers(20, 64), [0, 4, 7][: rng.choice([1, 1, 1, 3])]
            for _ in range(1100 // beat * 2 // 3):
                notes = (root + rng.integers(-6, 8) + np.array(chord)).tolist()
                for note in notes:
                    events += bytes([rng.choice([0, 0, 12]), 0x90, note, rng.integers(60, 120)])
                for wait, note in zip([beat * rng.integers(1, 3), 0, 0], notes):
                    events += bytes([wait, 0x80, note, 0])
        events += bytes([0, 0xFF, 0x2F, 0])
        with tempfile.TemporaryDirectory() as scratch:
            tune, audio = Path(scratch, "tune.mid"), Path(scratch, "tune.wav")
            tune.write_bytes(struct.pack(">4sIHHH4sI", b"MThd", 6, 0, 1, 96, b"MTrk", len(events)) + events)
            subprocess.run(["fluidsynth", "-qni", "-r", "16000", "-F", audio, sound_font, tune], check=True)
            yield read(audio)
