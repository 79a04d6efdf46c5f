"""Whole recording sessions over the simulated channels."""

import io
from pathlib import Path
from typing import Literal

import numpy as np
import soundfile
from numpy.random import Generator

from sre.arrays import Floats
from sre.corpora.channels import SIMULATED, record
from sre.corpora.effects import RATE, to_int16
from sre.corpora.voices import draw_voice, speak
from sre.io.streams import open_output

ChannelSet = Literal["telephone", "all"]
CHANNEL_SETS = {"telephone": ("landline", "cellular"), "all": tuple(SIMULATED)}

_QUESTION_SECONDS = 1.2
_ANSWER_SECONDS = 10


def simulate(speech: Floats, channel: str, rng: Generator) -> Floats:
    """Record 8 kHz speech, giving [sides, samples]. In an interview a synthetic voice puts questions in between."""
    if channel != "interview":
        return record(speech, channel, rng)
    interviewer = draw_voice(str(rng.choice(["m", "f"])), rng, rng)
    turns = []
    for answer in np.array_split(speech, len(speech) // (_ANSWER_SECONDS * RATE) + 1):
        question = speak(interviewer, _QUESTION_SECONDS, rng)
        turns += [np.stack([np.zeros_like(question), question]), np.stack([answer, np.zeros_like(answer)])]
    answers, questions = np.hstack(turns)
    return record(answers, channel, rng, questions)


def write_recording(path: Path, sides: Floats) -> None:
    coded = io.BytesIO()
    soundfile.write(coded, to_int16(sides).T, RATE, format="WAV")
    path.parent.mkdir(parents=True, exist_ok=True)
    with open_output(path) as stream:
        stream.write(coded.getbuffer())
