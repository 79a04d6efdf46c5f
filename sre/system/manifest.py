"""How the models of a `system/` directory fit together. Each is named by its fingerprint."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from sre.errors import InputError
from sre.io.models import Stored, load_model
from sre.scoring.fusion import Fusion
from sre.scoring.row_maps import BackendAdaptation

MANIFEST = "system.mdl"
EARLIER = "earlier"  # The subdirectory of the systems that this one replaced, each under its fingerprint.


@dataclass(frozen=True)
class Branch:
    """One way from audio to a score, for the trials on a route."""

    subsystem: str
    route: str
    front_end: str
    extractors: tuple[str, ...]
    backend: str
    cohort: str | None


@dataclass(frozen=True)
class Adaptation:
    kind: ClassVar[str] = "adaptation"
    format_version: ClassVar[int] = 2
    branches: tuple[BackendAdaptation | None, ...]
    fusion: Fusion  # In place of the system's own.


@dataclass(frozen=True)
class Manifest:
    kind: ClassVar[str] = "system"
    format_version: ClassVar[int] = 2
    branches: tuple[Branch, ...]  # A subsystem's score comes from its first branch that the trial is on.
    fusion: str
    timing_front_end: str  # Its seconds of speech go to the fusion.
    demo_voices: bool | None = None  # Whether it was trained on them. Version 1 does not say.
    adaptation: str | None = None
    adapted_from: str | None = None  # The system whose speakers it shares.

    @property
    def fingerprints(self) -> set[str]:
        named = {name for b in self.branches for name in (b.front_end, *b.extractors, b.backend, b.cohort) if name}
        return named | {name for name in (self.fusion, self.timing_front_end, self.adaptation) if name}


def read_manifest(directory: Path) -> Stored[Manifest]:
    if not (directory / MANIFEST).is_file():
        raise InputError(f"{directory} has no {MANIFEST}; give the system/ directory that a recipe wrote")
    return load_model(directory / MANIFEST, Manifest)


def model_path(directory: Path, fingerprint: str) -> Path:
    return directory / f"{fingerprint}.mdl"
