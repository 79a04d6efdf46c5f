"""Voice activity detection: one flag per 10 ms of 8 kHz audio."""

from sre.vad.detection import SpeechDetector, VadOptions, detect_speech, flags_at
from sre.vad.energy_gmms import EnergyGmms
from sre.vad.level import normalise_level

__all__ = ["EnergyGmms", "SpeechDetector", "VadOptions", "detect_speech", "flags_at", "normalise_level"]
