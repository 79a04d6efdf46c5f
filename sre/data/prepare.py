"""Check a recipe's data, and write the clean copy that every later stage reads."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from sre.data.audio_check import AudioCheck, bad_audio_error
from sre.data.coverage import coverage_notices
from sre.data.overlap import Sounds, listed_person, overlap_notices
from sre.data.repair import warn_of_gaps
from sre.data.sets import PHASES, ROLES, SETS, Sets, find_sets
from sre.data.sources import anchored, audio_state
from sre.data.training_lists import CHANNEL_ROLE_SETS, subsets, training_lists
from sre.data.trial_lists import read_trial_lists, write_trial_lists
from sre.errors import InputError, parameter
from sre.io.datadir import (
    Utterance,
    read_data_dir,
    read_file_labels,
    update_map,
    update_text,
    write_data_dir,
    write_speaker_lists,
)
from sre.io.lists import read_lines, read_map

log = logging.getLogger(__name__)


def prepare_data(data: Path, out: Path, base: Path, skip_bad_audio: bool, threads: int) -> None:
    """Nothing is written until everything has been checked."""
    given = _read_sets(data, out, base)
    sets = given | training_lists(data, {name: given[name] for name in given if name.startswith("train")})
    trial_lists, id2person = {}, {}
    for phase in PHASES:
        test_dir = data / f"{phase}_test"
        models, tests = sorted({u.speaker for u in sets[f"{phase}_enroll"]}), [u.key for u in sets[test_dir.name]]
        trial_lists[phase] = read_trial_lists(test_dir, models, tests, need_labels=phase == "dev")
        id2person[phase] = read_map(test_dir / "id2person") if (test_dir / "id2person").exists() else {}
    audio = _check_audio(given, skip_bad_audio, threads)

    _write_sets(data, out, sets, audio, base)
    for phase in PHASES:
        write_trial_lists(out / f"{phase}_test", trial_lists[phase])
        if id2person[phase]:
            update_map(out / f"{phase}_test" / "id2person", id2person[phase])
        else:
            (out / f"{phase}_test" / "id2person").unlink(missing_ok=True)
    if (data / "synthetic").exists():
        update_text(out / "synthetic", (data / "synthetic").read_text(errors="replace"))
    else:
        (out / "synthetic").unlink(missing_ok=True)
    persons = {name: {listed_person(name, u, id2person) or u.speaker for u in sets[name]} for name in given}
    corpus_notices = read_lines(data / "notices") if (data / "notices").exists() else []
    notices = [
        *(line for _, line in corpus_notices),
        *overlap_notices(sets, id2person, trial_lists, Sounds(sets, audio.seconds, base)),
        *coverage_notices(sets, {phase: lists["trials"] for phase, lists in trial_lists.items()}, id2person),
    ]
    update_text(out / "notices", "".join(f"{notice}\n" for notice in notices))
    update_text(out / "summary.tsv", _summary(sets, persons, audio))


def _read_sets(data: Path, out: Path, base: Path) -> dict[str, list[Utterance]]:
    names = find_sets(data)
    if {(data / name).resolve() for name in names} & {(out / name).resolve() for name in names}:
        raise InputError(f"{out} is where the clean lists go, but it holds the given ones; choose another directory")
    for path in sorted(data.glob("train_*/")):
        if path.name not in names:
            log.warning("%s is not used: the roles are %s", path, ", ".join(ROLES))
    sets = {}
    for name in names:
        utterances = read_data_dir(data / name)
        if not utterances and name not in CHANNEL_ROLE_SETS:
            raise InputError(f"{data / name / 'utt2spk'} is empty; list at least one recording")
        warn_of_gaps(data / name, utterances)
        sources = {source: anchored(source, base) for source in {u.source for u in utterances}}
        sets[name] = [u if sources[u.source] == u.source else replace(u, source=sources[u.source]) for u in utterances]
    return sets


def _check_audio(sets: Sets, skip_bad_audio: bool, threads: int) -> AudioCheck:
    audio = AudioCheck(sets)
    audio.read_headers()
    if faults := audio.faults():
        if not skip_bad_audio:
            log.info("Found bad audio; decoding the rest, so as to list all of it")
            audio.decode_all(threads)
            raise bad_audio_error(audio.faults(), f"repair or remove them, or pass {parameter('skip_bad_audio', True)}")
        log.warning("%s", bad_audio_error(faults, "they will count as holding no speech"))
    return audio


def _write_sets(data: Path, out: Path, sets: Sets, audio: AudioCheck, base: Path) -> None:
    for name, utterances in sets.items():
        write_data_dir(out / name, utterances, read_file_labels(data / name) if name.endswith("_test") else None)
        if name in SETS:
            durations = audio.durations(utterances)
            update_map(out / name / "utt2dur", {key: str(round(seconds, 6)) for key, seconds in durations.items()})
            update_text(out / name / "audio_state", audio_state((u.source for u in utterances), base))
        if name.startswith("train"):
            for subset, members in subsets(utterances):
                write_speaker_lists(out / name / subset, {u.key: u.speaker for u in members})


def _summary(sets: Sets, persons: Mapping[str, set[str]], audio: AudioCheck) -> str:
    lines = ["set\tspeakers\trecordings\thours\tchannels\n"]
    for name in persons:
        durations = audio.durations(sets[name])
        # A command's duration is not known before it is run.
        hours = f"{sum(durations.values()) / 3600:.2f}" if durations or not sets[name] else "unknown"
        counts = Counter(u.channel or "unknown" for u in sets[name])
        channels = ", ".join(f"{channel} {count}" for channel, count in sorted(counts.items()))
        lines.append(f"{name}\t{len(persons[name])}\t{len(sets[name])}\t{hours}\t{channels}\n")
    return "".join(lines)
