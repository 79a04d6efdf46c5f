"""Choose and run a detector."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from sre.arrays import Floats, Mask
from sre.conditions import ROOM
from sre.errors import InputError
from sre.vad.energy import energy_flags, frame_decibels
from sre.vad.energy_gmms import EnergyGmms
from sre.vad.level import frame_powers, is_silent


@dataclass(frozen=True)
class VadOptions:
    vad: Annotated[Literal["none", "energy", "gmm", "amr1", "amr2", "subtraction"], "Speech detector"] = "energy"
    room_vad: Annotated[
        Literal["", "none", "energy", "gmm", "amr1", "amr2", "subtraction"],
        "Detector for the mic and interview channels; empty means as --vad",
    ] = ""
    vad_energy_share: Annotated[
        float, "energy: the threshold's place between the noise level (0) and the speech level (1), in dB"
    ] = 0.3
    vad_gmm_threshold: Annotated[float, "gmm: the log-likelihood ratio above which a frame is speech"] = 0.0
    vad_noise_weight: Annotated[float, "subtraction: weight of the background, against the peaks, in the threshold"] = (
        0.95
    )
    crosstalk: Annotated[
        Literal["louder", "any", "none"],
        "In interviews, drop the other side's speech: where it is the louder side, wherever it is found, or not at all",
    ] = "louder"

    def __post_init__(self) -> None:
        for name, value in (("vad-energy-share", self.vad_energy_share), ("vad-noise-weight", self.vad_noise_weight)):
            if not 0 <= value <= 1:
                raise InputError(f"--{name}={value} is out of range; give a value from 0 to 1")

    @property
    def needs_gmms(self) -> bool:
        return "gmm" in (self.vad, self.room_vad)

    def detector_for(self, channel: str) -> str:
        return self.room_vad if self.room_vad and channel in ROOM else self.vad


def detect_speech(
    samples: Floats, other: Floats | None, channel: str, options: VadOptions, gmms: EnergyGmms | None = None
) -> Mask:
    """One flag per whole 10 ms of level-normalised 8 kHz samples. `other` is the other side, at any level."""
    detector, powers = options.detector_for(channel), frame_powers(samples)
    if is_silent(powers):
        return np.zeros(len(powers), bool)
    if detector == "none":
        return np.ones(len(powers), bool)
    if detector == "gmm" and gmms is not None:
        return gmms.log_ratios(frame_decibels(powers)) > options.vad_gmm_threshold
    return energy_flags(powers, options.vad_energy_share)
