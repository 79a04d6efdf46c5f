"""The samples of a data directory's utterances."""

from sre.arrays import Floats
from sre.errors import InputError
from sre.io.audio import Audio, read_audio
from sre.io.datadir import Utterance

MAX_OVERSHOOT_SECONDS = 0.5  # As in Kaldi's extract-segments.


class UtteranceLoader:
    """Keeps the last recording, so that its segments and sides, loaded in a row, share one decoding."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self._source = ""
        self._audio: Audio | None = None

    def load(self, utterance: Utterance) -> tuple[Floats, Floats | None]:
        """The speaker's samples and, if there is one, the other side's. Both are views: do not write to them.

        One-channel audio serves for either side, since a wav.scp command may have picked the side already.
        """
        if self._audio is None or utterance.source != self._source:
            self._audio = None  # Free it before decoding the next.
            self._audio, self._source = read_audio(utterance.source, self.rate), utterance.source
        seconds = self._audio.seconds
        end = seconds if utterance.end is None else utterance.end
        if utterance.start > seconds or end > seconds + MAX_OVERSHOOT_SECONDS:
            raise InputError(
                f"{utterance.source}: it lasts {seconds:.2f} s, but segment {utterance.key} runs from "
                f"{utterance.start:.2f} to {end:.2f} s; correct the segments file"
            )
        sides = self._audio.samples[:, round(utterance.start * self.rate) : round(end * self.rate)]
        if len(sides) == 1:
            return sides[0], None
        return sides[utterance.side], sides[1 - utterance.side]
