"""The options that sre-enroll, sre-verify and sre-identify share."""

from dataclasses import dataclass
from typing import Annotated

from sre.system.recogniser import Channel, Gender, Side


@dataclass(frozen=True)
class RecordingOptions:
    channel: Annotated[Channel, "How the audio was recorded, if known"] = ""
    gender: Annotated[Gender, "The gender of who speaks in the audio, if known"] = ""
    side: Annotated[Side, "Which side of two-channel audio; by default the one that holds speech"] = ""
