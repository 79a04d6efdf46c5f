"""Add altered copies to a training directory: reverberation, handsets, noise, codecs and changes of speed.

No audio is written. The file utt2augment says what feature extraction does to each copy, and depends only on the
copy's id and --seed. A copy keeps the channel and gender of its original.
"""

import logging
from functools import cache
from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.corpora.copies import CopyOptions, plan_copies
from sre.corpora.recordings import refuse_bad_audio
from sre.errors import InputError
from sre.io.audio import probe_seconds, read_audio
from sre.io.datadir import Utterance, read_data_dir, read_durations, update_map, update_text, write_data_dir


@program
def main(
    data_in: Path,
    data_out: Path,
    *,
    options: CopyOptions,
    keep_originals: Annotated[bool, "List the unaltered recordings too"] = True,
    skip_bad_audio: Annotated[bool, "Make no copies of audio whose length cannot be read, instead of stopping"] = False,
) -> None:
    originals = read_data_dir(data_in)
    if any(utterance.augment for utterance in originals):
        raise InputError(f"{data_in}: it is augmented already; give the original directory")
    known = read_durations(data_in)
    problems: list[str] = []

    @cache
    def length_of(source: str) -> float | None:
        try:
            seconds = probe_seconds(source)
            if seconds is None and (options.piece_seconds or options.max_hours):
                return read_audio(source).seconds
            return seconds or 0.0
        except InputError as error:
            problems.append(str(error))
            return None

    def seconds_of(utterance: Utterance) -> float | None:
        if utterance.key in known:
            return known[utterance.key]
        end = utterance.end or length_of(utterance.source)
        return None if end is None else max(0.0, end - utterance.start)

    copies = list(plan_copies(originals, seconds_of, options))
    refuse_bad_audio(problems, skip_bad_audio)
    listed = copies + [(utterance, known.get(utterance.key, 0.0)) for utterance in originals if keep_originals]
    if not listed:
        raise InputError(f"{data_in}: no recording would be left; raise --max-hours, or keep the originals")
    write_data_dir(data_out, (utterance for utterance, _ in listed))
    update_map(data_out / "utt2dur", {utterance.key: f"{seconds:.3f}" for utterance, seconds in listed if seconds})
    if (data_in / "audio_state").exists():  # Later steps resume by it.
        update_text(data_out / "audio_state", (data_in / "audio_state").read_text(errors="replace"))
    hours = sum(seconds for _, seconds in copies) / 3600
    logging.getLogger("sre").info("made %d copies (%.2f hours) of %d recordings", len(copies), hours, len(originals))


if __name__ == "__main__":
    main()
