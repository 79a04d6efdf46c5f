"""From catalogue entries to recordings with ids, durations and paths that are safe in wav.scp."""

import json
import logging
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from sre.corpora.catalogue import Entry
from sre.corpora.seeds import seed_of
from sre.data.digests import file_version
from sre.errors import InputError
from sre.io.audio import probe_seconds, read_audio
from sre.io.datadir import Utterance, update_text
from sre.progress import progress

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Recording:
    """An utterance, with what a protocol needs to know. Zero seconds is an unknown length."""

    utterance: Utterance
    session: str
    seconds: float = 0.0
    set: str = ""
    use: str = ""


def measure(paths: Sequence[Path], memo: Path) -> tuple[dict[Path, float], list[str]]:
    """The seconds of each readable file, and what is wrong with the others. `memo` spares unchanged files."""
    known = json.loads(memo.read_text()) if memo.exists() else {}
    current, seconds, problems = {}, {}, []
    for path in progress(list(dict.fromkeys(paths))):
        try:
            if not os.path.isfile(path):
                raise InputError(f"{path}: no such file; check the path")
            state = f"{file_version(path)} {path}"
            seconds[path] = current[state] = known.get(state) or probe_seconds(path) or read_audio(path).seconds
        except InputError as error:
            problems.append(str(error))
    update_text(memo, json.dumps(current, indent=0))
    return seconds, problems


def refuse_bad_audio(problems: list[str], skip: bool) -> list[str]:
    """Stop with every problem or, if skipping, return the notice that says so."""
    if problems and not skip:
        raise InputError(
            f"{len(problems)} file(s) cannot be read; repair or remove them, or pass --skip-bad-audio true:\n  "
            + "\n  ".join(problems)
        )
    for problem in problems:
        log.warning("skipped %s", problem)
    return [f"{len(problems)} unreadable file(s) were left out of the corpus."] if problems else []


def recordings_of(entries: Sequence[Entry], seconds: dict[Path, float], links: Path) -> list[Recording]:
    """A recording for each entry. A file in no session is a session of its own."""
    speakers = sorted({entry.speaker for entry in entries})
    speaker_ids = dict(zip(speakers, _distinct([_id_of(name) for name in speakers], speakers)))
    wanted = [_key_of(entry, speaker_ids[entry.speaker]) for entry in entries]
    keys = _distinct(wanted, [f"{entry.speaker} {entry.path}" for entry in entries])
    genders = {entry.speaker: entry.gender for entry in entries if entry.gender}
    recordings = []
    for entry, key in zip(entries, keys):
        utterance = Utterance(
            key=key,
            speaker=speaker_ids[entry.speaker],
            recording=key,
            source=listable(entry.path, links),
            side=int(entry.side == "B"),
            channel=entry.channel,
            gender=genders.get(entry.speaker, ""),
        )
        recordings.append(Recording(utterance, entry.session or key, seconds[entry.path], entry.set, entry.use))
    return recordings


def listable(path: Path, links: Path) -> str:
    """The path or, if wav.scp would misread it (as a command, say), that of a link to it."""
    text = str(path)
    if text.isprintable() and not re.search(r"([|\s\]]|:\d+)$", text):
        return text
    link = links.absolute() / f"{seed_of(text):016x}"
    if not link.is_symlink():
        links.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path)
    return str(link)


def cut(utterance: Utterance, seconds: float, piece_seconds: float) -> list[tuple[Utterance, float]]:
    """Equal pieces as near to the wanted length as may be, each with its seconds. A length of zero cuts nothing."""
    count = round(seconds / piece_seconds) if piece_seconds else 1
    if count <= 1:
        return [(utterance, seconds)]
    edges = [utterance.start] + [int(100 * (utterance.start + seconds * n / count)) / 100 for n in range(1, count + 1)]
    return [
        (replace(utterance, key=f"{utterance.key}-{number:04}", start=start, end=end), end - start)
        for number, (start, end) in enumerate(pairwise(edges), 1)
    ]


def _id_of(name: str) -> str:
    return re.sub(r"^-|[^\w.-]", "_", unicodedata.normalize("NFC", name)) or "_"


def _key_of(entry: Entry, speaker: str) -> str:
    """`speaker-session-file`, without saying again what the file's name says."""
    name = _id_of(entry.path.stem).removeprefix(f"{speaker}-")
    session = _id_of(entry.session) if entry.session else ""
    return "-".join(filter(None, [speaker, "" if f"{name}-".startswith(f"{session}-") else session, name, entry.side]))


def _distinct(ids: list[str], originals: list[str]) -> list[str]:
    """Tell equal ids apart by a hash of what they stand for, which does not depend on their order."""
    counts = Counter(ids)
    return [
        name if counts[name] == 1 or name == original else f"{name}_{seed_of(original) >> 32:08x}"
        for name, original in zip(ids, originals)
    ]
