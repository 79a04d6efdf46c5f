"""How the models of a `system/` directory fit together. Each is named by its fingerprint."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

MANIFEST = "system.mdl"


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
class Manifest:
    kind: ClassVar[str] = "system"
    branches: tuple[Branch, ...]  # A subsystem's score comes from its first branch that the trial is on.
    fusion: str
    timing_front_end: str  # Its seconds of speech go to the fusion.

    @property
    def fingerprints(self) -> set[str]:
        named = {name for b in self.branches for name in (b.front_end, *b.extractors, b.backend, b.cohort) if name}
        return named | {self.fusion, self.timing_front_end}


def model_path(directory: Path, fingerprint: str) -> Path:
    return directory / f"{fingerprint}.mdl"
