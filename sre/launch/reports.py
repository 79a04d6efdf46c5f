"""How a job tells its launcher how far it is: a tiny file beside its log, which any node of a cluster can write."""

import os
import sys
from contextlib import suppress

REPORT_VARIABLE = "SRE_PROGRESS_REPORT"
QUIET_SECONDS = 1.0  # Shorter work shows nothing.
REFRESH_SECONDS = 0.25


def has_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def report_path(log: str) -> str:
    """The name is that of an unfinished file, so a recipe removes any that signal 9 has left."""
    directory, name = os.path.split(os.path.abspath(log))
    return os.path.join(directory, f".{name}.progress.partial")


def write_report(path: str, done: int, total: int) -> None:
    """A total of 0 is unknown. Reports have one length and overwrite each other, so none is ever seen empty."""
    with suppress(OSError):  # The work matters, and not the report.
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o666)
        try:
            os.write(descriptor, b"%20d %20d\n" % (done, total))
        finally:
            os.close(descriptor)


def read_report(path: str) -> tuple[int, int] | None:
    with suppress(OSError, ValueError), open(path, "rb") as stream:
        done, total = map(int, stream.read(64).split())
        return done, total
    return None
