"""The corpora before 2010: read, given the roles that the HKCUPU poster gives them, and tapped for a dev set."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Annotated

from sre.conditions import ROOM, TELEPHONE
from sre.corpora.nist.sphere_tree import SphereSegment, SphereTree
from sre.corpora.protocol import (
    MIN_SPEAKERS,
    Evaluation,
    ProtocolOptions,
    build_evaluation,
    group,
    held_out_count,
    rank_speakers,
)
from sre.corpora.recordings import CorpusRecording
from sre.corpora.seeds import seed_of
from sre.errors import InputError, parameter
from sre.io.datadir import GENDER_NAMES, Utterance, read_data_dir
from sre.io.lists import read_lines

log = logging.getLogger(__name__)

Corpora = Mapping[str, list[Utterance]]

_ANY = TELEPHONE + ROOM
_EARLY = ("sre2004", "sre2005", "sre2006")
_TEL, _MIC, _INTERVIEW = (_EARLY, TELEPHONE), (("sre2005", "sre2006"), ("mic",)), (("sre2008",), ("interview",))
# For each role, the corpora that serve it and the channels that it takes from them.
ROLES: dict[str, list[tuple[tuple[str, ...], tuple[str, ...]]]] = {
    "ubm": [_TEL, _MIC],
    "v": [((*_EARLY, "swb2_phase2", "swb2_phase3", "swb_cellular2"), _ANY)],
    "u_tel": [_TEL],
    "u_mic": [_MIC],
    "u_interview": [_INTERVIEW],
    "nap": [_TEL, _MIC, _INTERVIEW],
    "fsh": [_TEL],
    "background": [((*_EARLY, "sre2008", "swb_cellular2"), _ANY)],
    "znorm": [_TEL, _MIC],
    "tnorm": [_TEL, _MIC],
}
_FISHVOICE_SPEAKERS, _FISHVOICE_RECORDINGS = 400, 8  # of each gender; of each speaker


@dataclass(frozen=True)
class BackgroundOptions:
    sre2004: Annotated[Path | None, "SRE 2004: a tree of SPHERE files, or a Kaldi data directory"] = None
    sre2005: Annotated[Path | None, "SRE 2005, likewise"] = None
    sre2006: Annotated[Path | None, "SRE 2006, likewise"] = None
    sre2008: Annotated[Path | None, "SRE 2008, likewise"] = None
    swb2_phase2: Annotated[Path | None, "Switchboard-2 Phase 2: a Kaldi data directory"] = None
    swb2_phase3: Annotated[Path | None, "Switchboard-2 Phase 3, likewise"] = None
    swb_cellular2: Annotated[Path | None, "Switchboard Cellular Part 2, likewise"] = None
    speaker_list: Annotated[Path | None, "Who speaks in the SPHERE trees: speaker_list of OpenSLR resource 15"] = None


def read_background(options: BackgroundOptions, links: Path) -> Corpora:
    directories = {name: path for name, path in vars(options).items() if path and name != "speaker_list"}
    if not directories:
        raise InputError(f"nothing to train on; name an earlier corpus, as in {parameter('sre2006', 'DIR')}")
    corpora = {}
    for name, directory in directories.items():
        if (directory / "wav.scp").exists():
            usual = "cellular" if name == "swb_cellular2" else "tel"
            corpora[name] = [replace(u, channel=u.channel or usual) for u in read_data_dir(directory)]
        elif not directory.is_dir():
            raise InputError(f"{directory}: no such directory; check {parameter(name)}")
        elif options.speaker_list is None:
            raise InputError(
                f"{directory}: no wav.scp, so its speakers are unknown; give a Kaldi data directory, or pass "
                f"{parameter('speaker_list')} with the speaker_list of OpenSLR resource 15"
            )
        else:
            corpora[name] = _read_tree(name, SphereTree(directory.absolute(), links), options.speaker_list)
    return corpora


def hold_out(corpora: Corpora, count: int, max_trials: int) -> tuple[Corpora, Evaluation]:
    """A dev set, and the corpora without its speakers. It comes from the SREs if any were given, as the closest."""
    pool = [name for name in corpora if name.startswith("sre")] or list(corpora)
    recordings = (
        CorpusRecording(utterance, session=utterance.recording) for name in pool for utterance in corpora[name]
    )
    speakers = group(recordings, lambda recording: recording.utterance.speaker)
    candidates = rank_speakers(speakers)
    options = ProtocolOptions(dev_speakers=count, enroll_seconds=0, test_seconds=0, max_trials=max_trials)
    count = count or held_out_count("dev", len(candidates))
    if len(candidates) < count + MIN_SPEAKERS:
        raise InputError(
            f"{', '.join(pool)}: {len(candidates)} speaker(s) have two recordings or more; {count} are needed for dev "
            f"and {MIN_SPEAKERS} for training"
        )
    # Calibration and training both need the few who were recorded in rooms: dev takes at most a quarter of them.
    in_rooms = [name for name in candidates if any(r.utterance.channel in ROOM for r in speakers[name])]
    first = in_rooms[: min(count // 2, len(in_rooms) // 4)]
    spared = set(in_rooms)
    order = dict.fromkeys(first + sorted(candidates, key=lambda name: name in spared))
    chosen = {name: speakers[name] for name in sorted(list(order)[:count])}
    rest = {name: [u for u in utterances if u.speaker not in chosen] for name, utterances in corpora.items()}
    return rest, build_evaluation("dev", chosen, options)


def assign_roles(corpora: Corpora) -> dict[str, list[Utterance]]:
    """`train`, which holds everything, and a list for each role that the given corpora can fill."""
    sets = {"train": list(chain.from_iterable(corpora.values()))}
    for role, sources in ROLES.items():
        members = [
            utterance
            for names, channels in sources
            for name in names
            for utterance in corpora.get(name, ())
            if utterance.channel in channels
        ]
        if members:
            sets[f"train_{role}"] = _fishvoice_share(members) if role == "fsh" else members
        else:
            log.warning("none of the poster's data for the role %s was given, so it falls back on train", role)
    return sets


def _fishvoice_share(utterances: list[Utterance]) -> list[Utterance]:
    shuffled = sorted(utterances, key=lambda utterance: seed_of(utterance.key))
    speakers = [own[:_FISHVOICE_RECORDINGS] for own in group(shuffled, lambda utterance: utterance.speaker).values()]
    genders = group(sorted(speakers, key=len, reverse=True), lambda own: own[0].gender)
    return [utterance for alike in genders.values() for own in alike[:_FISHVOICE_SPEAKERS] for utterance in own]


def _read_tree(name: str, tree: SphereTree, speaker_list: Path) -> list[Utterance]:
    utterances, missing = {}, 0
    for number, line in read_lines(speaker_list):
        place, fields = f"{speaker_list}, line {number}", line.split()
        if len(fields) != 5 or fields[1].lower() not in GENDER_NAMES:
            raise InputError(f"{place}: cannot read '{line[:80]}'; expected 'SPEAKER m|f CORPUS SEGMENT SIDE'")
        if fields[2] != name:
            continue
        gender, segment = GENDER_NAMES[fields[1].lower()], SphereSegment.parse(fields[3], fields[4], place)
        speaker = f"{fields[0]}-{gender}"
        if path := tree.find(segment):
            key = f"{speaker}-{name}-{segment}"
            utterances[key] = tree.utterance(key, speaker, gender, segment, path)
        else:
            missing += 1
    if not utterances:
        raise InputError(f"{tree.root}: none of the {missing} {name} files that {speaker_list} names; check both paths")
    if missing:
        log.warning("%s: %d of the %d recordings of %s are absent", tree.root, missing, missing + len(utterances), name)
    return list(utterances.values())
