"""One line on the terminal with the progress and the time left of all of a launcher's jobs.

A recipe sets SRE_PROGRESS_BOARD to its experiment. Its launchers leave their texts there, and each draws them all, so
that steps which run side by side share the line.
"""

import glob
import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sre.launch.reports import QUIET_SECONDS, REFRESH_SECONDS, has_terminal, read_report, report_path
from sre.launch.request import Request

BOARD_VARIABLE = "SRE_PROGRESS_BOARD"
CLEAR = "\r\x1b[K"
_START_UP_SHARE, _START_UP_SECONDS = 0.02, 15.0  # The first items also load the kernels.
_JOBS_PER_REFRESH = 50  # With more, the line is redrawn less often, to spare a network file system.


class Meter:
    """A launcher adds each job to `started` and, when it has ended, to `ended`."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.is_shown = has_terminal()
        self.started: set[int] = set()
        self.ended: set[int] = set()
        self.count = len(request.jobs)
        self._origin: tuple[float, float] | None = None  # The time and the share from which the pace is measured.
        self._share = 0.0

    def report_of(self, job: int | str) -> str:
        """Where the job is to report; nowhere if nobody watches."""
        return report_path(self.request.log(job)) if self.is_shown else ""

    def text(self, elapsed: float) -> str:
        ended = set(self.ended)
        reports = [report for job in set(self.started) - ended if (report := read_report(self.report_of(job)))]
        share = (len(ended) + sum(min(done / total, 1) for done, total in reports if total)) / max(self.count, 1)
        # The pace leaves out the jobs' start-up, and is measured anew when they begin another loop.
        is_starting = self._origin is None or (share < _START_UP_SHARE and elapsed < _START_UP_SECONDS)
        if (is_starting and reports) or share < self._share:
            self._origin = elapsed, share
        self._share = share
        since, base = self._origin or (0.0, 0.0)
        if uncounted := sum(done for done, total in reports if not total):
            return f"{uncounted} done in {_clock(elapsed)}"
        if base < share < 1:
            return f"{int(100 * share)}%, {_clock((elapsed - since) * (1 - share) / (share - base))} left"
        return f"{int(100 * share)}% after {_clock(elapsed)}" if reports or ended else _clock(elapsed)


@contextmanager
def metered(request: Request) -> Iterator[Meter]:
    """Show the line while the block runs, and leave neither it nor any file behind."""
    meter = Meter(request)
    if not meter.is_shown:
        yield meter
        return
    stop = threading.Event()
    drawing = threading.Thread(target=_draw_until, args=(stop, meter), daemon=True)
    _remove_reports(meter)
    try:
        drawing.start()
        yield meter
    finally:
        stop.set()
        drawing.join()
        _remove_reports(meter)


def _remove_reports(meter: Meter) -> None:
    for job in meter.request.jobs:
        with suppress(OSError):
            os.unlink(meter.report_of(job))


def _draw_until(stop: threading.Event, meter: Meter) -> None:
    start, board = time.monotonic(), os.environ.get(BOARD_VARIABLE, "")
    label = _label(meter.request, board)
    own = os.path.join(board, f".progress.{os.getpid()}.partial")
    is_drawn = False
    while not stop.wait(REFRESH_SECONDS * max(1, (len(meter.started) - len(meter.ended)) / _JOBS_PER_REFRESH)):
        elapsed = time.monotonic() - start
        text = f"{label} {meter.text(elapsed)}"  # From the start, so that the pace is known when the line shows.
        if elapsed >= QUIET_SECONDS:
            is_drawn = True
            _draw(_exchange(board, own, text) if board else [text])
    if is_drawn:
        with suppress(OSError):
            os.write(2, CLEAR.encode())
        with suppress(OSError):
            os.unlink(own)


def _exchange(board: str, own: str, text: str) -> list[str]:
    """Leave this launcher's text on the board, and return all that are there."""
    with suppress(OSError), open(own, "w") as stream:
        stream.write(text)
    texts = {own: text}
    for path in glob.glob(os.path.join(glob.escape(board), ".progress.*.partial")):
        with suppress(OSError), open(path) as stream:
            texts.setdefault(path, stream.read())
    return [texts[path] for path in sorted(texts) if texts[path]]


def _draw(texts: list[str]) -> None:
    """A line that wrapped could not be cleared, so on a narrow terminal the labels lose their starts."""
    with suppress(OSError):
        room = max(1, ((os.get_terminal_size(2).columns or 80) - 3) // len(texts) - 3)
        os.write(2, f"{CLEAR}  {' | '.join(text[-room:] for text in texts)}\r".encode())


def _label(request: Request, board: str) -> str:
    """`feats/extract:` for the logs feats/log/extract.JOB.log."""
    path = os.path.abspath(request.log_pattern)
    folders = (
        os.path.relpath(path, board).split(os.sep) if board and path.startswith(board) else path.split(os.sep)[-3:]
    )
    name = folders.pop().removesuffix(".log").removesuffix(f".{request.variable}")
    return re.sub(r"[^ -~]", "?", "/".join([*(folder for folder in folders if folder not in ("", "log")), name])) + ":"


def _clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"
