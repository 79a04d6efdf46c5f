"""The files behind wav.scp values, and whether they have changed."""

import os
import re
import shlex
import stat
from collections.abc import Iterable
from pathlib import Path

# shlex would take seconds over a large wav.scp, and this is read at the start of every run.
_QUOTED = re.compile(r"""\\(.)|'([^']*)'|"([^"]*)\"""")
_WORD = re.compile(r"""(?:[^\s|;&<>()'"\\]+|\\.|'[^']*'|"[^"]*")+""")


def named_paths(source: str) -> list[str]:
    """The path itself or, for a command, every word that could be one."""
    if not source.endswith("|"):
        return [source]
    words = [_QUOTED.sub(lambda match: match[match.lastindex or 0], word) for word in _WORD.findall(source)]
    return words + [word.partition("=")[2] for word in words if "=" in word]


def anchored(source: str, base: Path) -> str:
    """The source, made to mean from any working directory what it means from `base`."""
    if not source.endswith("|"):
        return source if source.startswith("/") else os.path.join(base, source)
    if any(not path.startswith("/") and os.path.isfile(os.path.join(base, path)) for path in named_paths(source)):
        return f"cd {shlex.quote(str(base))} && {source}"
    return source


def audio_state(sources: Iterable[str], base: Path) -> str:
    """A line of size, modification time and path for each file that the sources name."""
    paths = {path for source in set(sources) for path in named_paths(source)}
    lines = []
    for path in sorted(path if path.startswith("/") else os.path.join(base, path) for path in paths):
        try:
            status = os.stat(path)
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode):
            lines.append(f"{status.st_size} {status.st_mtime_ns} {path}\n")
    return "".join(lines)
