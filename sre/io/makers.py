"""Which program made an output. The note lies beside a file in `.<name>.made-by`, and in a directory in `.made-by`."""

import os
from contextlib import suppress
from pathlib import Path

import xxhash

from sre.io.streams import write_text

_SUFFIX = ".made-by"
_NAME_BYTES = 240
_DEFINING_LISTS = ("utt2spk", "wav.scp")  # Adding features to a data directory does not make it another.


def note_maker(path: Path, program: str) -> None:
    if not is_made_by(path, program):
        write_text(_note_of(path), _note(path, program))


def is_made_by(path: Path, program: str) -> bool:
    """False once the content has changed."""
    with suppress(FileNotFoundError):
        return _note_of(path).read_bytes() == _note(path, program).encode()
    return False


def _note_of(path: Path) -> Path:
    if path.is_dir():
        return path / _SUFFIX
    return path.with_name(f".{os.fsdecode(os.fsencode(path.name)[:_NAME_BYTES])}{_SUFFIX}")


def _note(path: Path, program: str) -> str:
    digest = xxhash.xxh3_64()
    for file in [path / name for name in _DEFINING_LISTS] if path.is_dir() else [path]:
        with suppress(FileNotFoundError), open(file, "rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return f"{program} {digest.hexdigest()}\n"
