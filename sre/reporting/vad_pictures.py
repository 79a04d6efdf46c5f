"""Pictures of what an experiment's front ends take for speech."""

import logging
from collections.abc import Mapping
from pathlib import Path

from sre.arrays import Mask
from sre.conditions import ROOM
from sre.errors import InputError
from sre.io.datadir import Utterance, read_data_dir
from sre.io.models import load_model
from sre.io.utterances import UtteranceLoader
from sre.reporting.notices import without_speech
from sre.reporting.page import Picture
from sre.reporting.plots import plot_voice_activity
from sre.system.front_end import FrontEnd
from sre.vad.detection import detect_behind
from sre.vad.gate import gate, ungated
from sre.vad.level import FRAME, RATE

log = logging.getLogger(__name__)

SHOWN_SECONDS = 30


def vad_pictures(exp: Path) -> list[Picture]:
    """One dev call and one dev room recording, an interview if there is one."""
    front_ends = {path.parent.name: load_model(path, FrontEnd).model for path in sorted(exp.glob("feats/*/final.mdl"))}
    if not front_ends:
        return []
    silent = without_speech(exp, "dev_test")
    examples: dict[bool, Utterance] = {}
    for utterance in sorted(read_data_dir(exp / "data" / "dev_test"), key=lambda each: each.channel != "interview"):
        if utterance.key not in silent:
            examples.setdefault(utterance.channel in ROOM, utterance)
    pictures = []
    for _, utterance in sorted(examples.items()):
        try:
            pictures.append(_picture(utterance, front_ends))
        except InputError as error:  # the results stand even if the audio has been moved since
            log.warning("No VAD picture of %s: %s", utterance.key, error)
    return pictures


def _picture(utterance: Utterance, front_ends: Mapping[str, FrontEnd]) -> Picture:
    samples, other = UtteranceLoader(RATE).load(utterance)
    gated, whole = gate(samples, other), ungated(samples, other)
    alike: dict[tuple[str, bytes], tuple[Mask, list[str]]] = {}
    for name, front_end in front_ends.items():
        heard = gated if front_end.vad.detects(utterance.channel) else whole
        flags = detect_behind(heard, utterance.channel, front_end.vad, front_end.gmms)
        alike.setdefault((front_end.vad.detector_for(utterance.channel), flags.tobytes()), (flags, []))[1].append(name)
    bars: dict[str, Mask] = {}
    captions = []
    for (detector, _), (flags, names) in alike.items():
        label = f"{detector} {len(bars) + 1}" if detector in bars else detector
        bars[label] = flags[: SHOWN_SECONDS * RATE // FRAME]
        captions.append(f"{label} keeps {flags.mean():.0%}, for {', '.join(names)}")
    shown = whole.samples[: SHOWN_SECONDS * RATE]
    title = f"{utterance.key} ({utterance.channel})" if utterance.channel else utterance.key
    return Picture(title, plot_voice_activity(shown, len(shown) / RATE, bars), "; ".join(captions) + ".")
