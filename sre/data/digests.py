"""Digests of the content of files, by which steps tell that code or audio has changed."""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import xxhash

import sre
from sre.io.streams import write_text
from sre.progress import progress
from sre.recipes import BUNDLE_NAME

MEMO_VARIABLE = "SRE_AUDIO_MEMO"  # The steps set it.
UNREADABLE = "unreadable"
# A file this fresh could change again within one tick of its file system's clock.
SETTLING_NANOSECONDS = 2_000_000_000
_READERS = 4


def text_digest(text: str) -> str:
    return xxhash.xxh3_128_hexdigest(os.fsencode(text))


def code_digest(script_dirs: Iterable[Path]) -> str:
    lines = []
    for root in [Path(sre.__file__).parent, *script_dirs]:
        for directory, subdirectories, names in os.walk(root, followlinks=True):
            subdirectories[:] = filter(_is_code, subdirectories)
            for path in (Path(directory, name) for name in filter(_is_code, names)):
                lines.append(f"{path.relative_to(root)} {_file_digest(path)}")
    return text_digest("\n".join(sorted(lines)))


def file_version(path: str | Path) -> str:
    """Differs after any write or replacement: programs can set a file's modification time, but not its change time."""
    status = os.stat(path)
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def audio_digests(paths: Iterable[str]) -> dict[str, str]:
    """The digest of each file. Those that the memo knows in their present version are not read."""
    memo = os.environ.get(MEMO_VARIABLE)
    known = _read_memo(memo) if memo else {}
    digests, unread = {}, {}
    for path in paths:
        version, digest = known.get(path, ("", ""))
        if (present := file_version(path)) == version:
            digests[path] = digest
        else:
            unread[path] = present
    settled = time.time_ns() - SETTLING_NANOSECONDS
    learnt = {}
    try:
        with ThreadPoolExecutor(_READERS) as pool:
            for path, digest in progress(zip(unread, pool.map(_file_digest, unread)), len(unread)):
                digests[path] = digest
                if digest != UNREADABLE and os.stat(path).st_ctime_ns < settled:
                    learnt[path] = unread[path], digest
    finally:  # A large corpus takes long to read, so an interrupted run keeps what it has.
        if memo and learnt:
            Path(memo).parent.mkdir(parents=True, exist_ok=True)
            write_text(Path(memo), json.dumps(known | learnt))
    return digests


def _read_memo(path: str) -> Any:
    with suppress(FileNotFoundError, ValueError):
        return json.loads(Path(path).read_bytes())
    return {}


def _is_code(name: str) -> bool:
    """Not a cache, an editor's file, or the wheel's copy of the recipes."""
    return not name.startswith((".", "#")) and not name.endswith("~") and name not in ("__pycache__", BUNDLE_NAME)


def _file_digest(path: str | Path) -> str:
    algorithm: Any = xxhash.xxh3_128
    try:
        with open(path, "rb", buffering=0) as stream:
            return hashlib.file_digest(stream, algorithm).hexdigest()
    except OSError:  # Whatever needs the file reports that.
        return UNREADABLE
