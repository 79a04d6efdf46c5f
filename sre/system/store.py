"""A directory of enrolled speakers, one file each."""

import fcntl
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from sre.arrays import Floats
from sre.errors import InputError, first_few
from sre.io.fingerprints import fingerprint_of
from sre.io.models import Header, load_model, read_header, save_model
from sre.scoring.cohort import Moments

UNKNOWN = "unknown"
MAX_NAME_CHARACTERS = 200
_SUFFIX = ".speaker"


@dataclass(frozen=True)
class Speaker:
    kind: ClassVar[str] = "speaker"
    name: str
    channel: str
    gender: str
    seconds: float
    rows: tuple[Floats, ...]  # The model in each branch.
    moments: tuple[Moments | None, ...]  # Its scores against each branch's cohort.


def clean_name(name: str) -> str:
    """One spelling for names that look the same."""
    name = unicodedata.normalize("NFC", name).strip()
    if not name or not name.isprintable() or len(name) > MAX_NAME_CHARACTERS:
        raise InputError(f"{name[:80]!r} cannot be a name; use 1 to {MAX_NAME_CHARACTERS} printable characters")
    if name.casefold() == UNKNOWN:
        raise InputError(f"'{name}' is the answer for a stranger, so it cannot be a name; choose another")
    return name


class SpeakerStore:
    def __init__(self, directory: Path, system_fingerprint: str) -> None:
        self.directory, self.system_fingerprint = directory, system_fingerprint

    def add(self, speaker: Speaker, replace: bool) -> None:
        self.directory.mkdir(0o700, parents=True, exist_ok=True)  # Voiceprints are personal data.
        with open(self.directory / ".lock", "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            for path in self._paths()[:1]:
                self._check(read_header(path))
            if not replace and self._path(speaker.name).exists():
                raise InputError(f"{self.directory}: '{speaker.name}' is enrolled already; use --replace to start anew")
            save_model(self._path(speaker.name), speaker, self.system_fingerprint)

    def get(self, name: str) -> Speaker:
        if not self._path(name).exists():
            enrolled = first_few([self._load(path).name for path in self._paths()[:6]]) or "nobody"
            raise InputError(f"{self.directory}: '{name}' is not enrolled (enrolled: {enrolled}); use sre-enroll")
        return self._load(self._path(name))

    def everyone(self) -> list[Speaker]:
        return sorted(map(self._load, self._paths()), key=lambda speaker: speaker.name)

    def remove(self, name: str) -> None:
        self.get(name)
        self._path(name).unlink()

    def _paths(self) -> list[Path]:
        return sorted(self.directory.glob(f"[!.]*{_SUFFIX}"))

    def _path(self, name: str) -> Path:
        """The digest keeps names apart on any file system, and the rest lets people find the file."""
        return self.directory / f"{re.sub('[^A-Za-z0-9]+', '_', name)[:40]}-{fingerprint_of(name)[:16]}{_SUFFIX}"

    def _load(self, path: Path) -> Speaker:
        stored = load_model(path, Speaker)
        self._check(stored)
        return stored.model

    def _check(self, header: Header) -> None:
        if header.built_on != self.system_fingerprint:
            raise InputError(
                f"{header.path} was enrolled with another system; use that system, or enrol in a new directory"
            )
