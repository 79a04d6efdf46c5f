"""Find every bad recording at once, and the durations of the others."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from sre.errors import InputError
from sre.io.audio import probe_seconds
from sre.io.datadir import Utterance
from sre.io.decoding import decode
from sre.io.utterances import MAX_OVERSHOOT_SECONDS
from sre.progress import progress


@dataclass
class AudioCheck:
    """What is known so far about the audio of some sets."""

    sets: Mapping[str, Sequence[Utterance]]
    seconds: dict[str, float] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)

    def read_headers(self) -> None:
        for source in progress(self._unrefuted_sources()):
            try:
                if (seconds := probe_seconds(source)) is not None:
                    self.seconds[source] = seconds
            except InputError as error:
                self.errors[source] = str(error)

    def decode_all(self, threads: int) -> None:
        """Also runs commands, and finds damage that a header does not show."""
        sources = self._unrefuted_sources()
        with ThreadPoolExecutor(threads) as pool:
            list(progress(pool.map(self._decode, sources), len(sources)))

    def faults(self) -> list[str]:
        """A line for each bad recording and for each segment that lies outside its recording."""
        faults: dict[str, str] = {}
        for name, utterances in self.sets.items():
            for utterance in utterances:
                if fault := self.errors.get(utterance.source) or self._overshoot(utterance):
                    faults.setdefault(fault, f"{name}, key {utterance.recording}: {fault}")
        return list(faults.values())

    def durations(self, utterances: Iterable[Utterance]) -> dict[str, float]:
        """The seconds of each utterance for which they are known."""
        ends = ((u, self.seconds.get(u.source) if u.end is None else u.end) for u in utterances)
        return {u.key: end - u.start for u, end in ends if end is not None and end > u.start}

    def _unrefuted_sources(self) -> list[str]:
        return sorted({u.source for utterances in self.sets.values() for u in utterances} - self.errors.keys())

    def _decode(self, source: str) -> None:
        try:
            self.seconds[source] = decoded_seconds(source)
        except InputError as error:
            self.errors[source] = str(error)

    def _overshoot(self, utterance: Utterance) -> str:
        seconds = self.seconds.get(utterance.source)
        if seconds is None or max(utterance.start, (utterance.end or 0) - MAX_OVERSHOOT_SECONDS) <= seconds:
            return ""
        return (
            f"{utterance.source}: it lasts {seconds:.2f} s, but segment {utterance.key} runs past that; "
            "correct the segments file"
        )


def decoded_seconds(source: str | Path) -> float:
    with decode(source) as decoder:
        return sum(map(len, decoder.blocks())) / decoder.rate


def bad_audio_error(faults: Sequence[str], remedy: str) -> InputError:
    return InputError("\n  ".join([f"{len(faults)} bad recording(s); {remedy}:", *faults]))
