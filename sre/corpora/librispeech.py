"""LibriSpeech's tree, `<part>/<reader>/<chapter>/<utterance>.flac`. A chapter is a session."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sre.corpora.catalogue import Entry, walk_files
from sre.corpora.protocol import group, in_turn
from sre.errors import InputError, parameter
from sre.io.datadir import GENDER_NAMES

log = logging.getLogger(__name__)

PARTS = ("train-clean-100", "train-clean-360", "train-other-500", "dev-clean", "dev-other", "test-clean", "test-other")
_SETS = {"train": "train", "dev": "dev", "test": "eval"}


def parse_parts(text: str) -> list[str]:
    parts = list(dict.fromkeys(text.replace(",", " ").split()))
    if unknown := [part for part in parts if part not in PARTS]:
        raise InputError(f"LibriSpeech has no part '{unknown[0]}'; choose from {', '.join(PARTS)}")
    return parts


def find_root(directory: Path) -> Path:
    """Users name either the LibriSpeech folder or the one above it, where the archives unpack."""
    is_root = directory.name == "LibriSpeech" or any((directory / part).is_dir() for part in PARTS)
    return directory if is_root else directory / "LibriSpeech"


def list_librispeech(root: Path, parts: Sequence[str], max_utterances: int) -> list[Entry]:
    """The entries of these parts, or of all that are there. With a train part, the official split is kept."""
    parts = parts or [part for part in PARTS if (root / part).is_dir()]
    if not parts:
        raise InputError(
            f"{root}: no LibriSpeech part, such as dev-clean; check the path, or pass {parameter('download', True)}"
        )
    genders = _read_genders(root / "SPEAKERS.TXT")
    is_split = any(part.startswith("train") for part in parts)
    entries = []
    for part in parts:
        paths = [path for path in walk_files(root / part) if path.suffix == ".flac"] if (root / part).is_dir() else []
        if not paths:
            raise InputError(
                f"{root / part}: no FLAC files; check the path, or remove it and pass {parameter('download', True)}"
            )
        for reader, own in group(paths, lambda path: path.parent.parent.name).items():
            kept = in_turn(group(own, lambda path: path.parent).values())[: max_utterances or None]
            entry = Entry(root, reader, gender=genders.get(reader, ""), set=_SETS[part.split("-")[0]] * is_split)
            entries += [replace(entry, path=path, session=path.parent.name) for path in sorted(kept)]
    return entries


def _read_genders(path: Path) -> dict[str, str]:
    if not path.exists():
        log.warning("%s is missing, so genders are unknown and trials mix them", path)
        return {}
    lines = path.read_text(errors="replace").splitlines()
    rows = [line.split("|") for line in lines if "|" in line and not line.startswith(";")]
    return {row[0].strip(): GENDER_NAMES.get(row[1].strip().lower(), "") for row in rows}
