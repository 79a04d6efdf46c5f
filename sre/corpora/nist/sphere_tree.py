"""The SPHERE files of an LDC corpus, and the kind of channel that each holds."""

from dataclasses import dataclass
from pathlib import Path

from sre.corpora.catalogue import walk_files
from sre.corpora.recordings import listable
from sre.errors import InputError
from sre.io.datadir import SIDE_NAMES, Utterance
from sre.io.streams import open_file

_HEADER_BYTES = 1024


@dataclass(frozen=True)
class SphereSegment:
    """One side of a file, as NIST's lists name it."""

    stem: str
    side: str  # A or B

    @classmethod
    def parse(cls, path: str, side: str, place: str) -> "SphereSegment":
        if side.lower() not in SIDE_NAMES:
            raise InputError(f"{place}: the side is '{side}'; it must be A or B")
        return cls(path.rpartition("/")[2].removesuffix(".sph"), "AB"[SIDE_NAMES[side.lower()]])

    def __str__(self) -> str:
        return f"{self.stem}-{self.side}"


class SphereTree:
    def __init__(self, root: Path, links: Path) -> None:
        self.root, self.links = root, links
        paths = [path for path in walk_files(root) if path.suffix.lower() == ".sph"]
        self._by_stem = {path.stem: path for path in reversed(paths)}
        self._paths = set(paths)

    def find(self, segment: SphereSegment, listed: str = "") -> Path | None:
        """The file at the path that a list gives under data/, or else any with its name."""
        path = self.root / "data" / f"{listed.removesuffix('.sph')}.sph"
        return path if path in self._paths else self._by_stem.get(segment.stem)

    def utterance(self, key: str, speaker: str, gender: str, segment: SphereSegment, path: Path) -> Utterance:
        source, side = listable(path, self.links), "AB".index(segment.side)
        return Utterance(key, speaker, key, source, side=side, channel=self._channel_of(path), gender=gender)

    def _channel_of(self, path: Path) -> str:
        with open_file(path) as stream:
            header = stream.read(_HEADER_BYTES).partition(b"end_head")[0].decode("latin-1").lower()
        rows = [line.split() for line in header.splitlines()]
        words = {row[-1] for row in rows if row and row[0] in ("speech_type", "channel_type")}
        words |= {folder.lower() for folder in path.parent.relative_to(self.root).parts}
        return next((channel for channel in ("interview", "mic") if channel in words), "tel")
