"""Progress through long work: a bar on a terminal or, in a launcher's job, a report that the launcher shows."""

import logging
import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from itertools import repeat
from operator import length_hint
from typing import TypeVar

from sre.launch.reports import QUIET_SECONDS, REFRESH_SECONDS, REPORT_VARIABLE, has_terminal, write_report

Item = TypeVar("Item")

_outermost = threading.Lock()
_shared_counts: list[Iterator[None]] = []


def progress(items: Iterable[Item], total: int | None = None) -> Iterable[Item]:
    """The items. Where nobody watches, and inside another such loop, nothing is shown.

    A job's time left is that of its present loop, so give the total, and join several loops with `as_one_loop`.
    """
    if not is_watched():
        return items
    if _shared_counts:
        return (item for item, _ in zip(items, _shared_counts[0]))
    return _watched(items, length_hint(items) if total is None else total, os.environ.get(REPORT_VARIABLE, ""))


def as_one_loop(rounds: Iterable[Item], total: int | None) -> Iterator[Item]:
    """The rounds of an outer loop. The items of the `progress` loops within them all count towards `total`."""
    _shared_counts.append(iter(progress(repeat(None), total)))
    try:
        yield from rounds
    finally:
        _shared_counts.pop()


def is_watched() -> bool:
    return bool(os.environ.get(REPORT_VARIABLE)) or has_terminal()


def _watched(items: Iterable[Item], total: int, report: str) -> Iterator[Item]:
    if not _outermost.acquire(blocking=False):
        yield from items
        return
    try:
        yield from _reported(items, total, report) if report else _with_bar(items, total)
    finally:
        _outermost.release()


def _reported(items: Iterable[Item], total: int, report: str) -> Iterator[Item]:
    write_report(report, 0, total)
    done, due = 0, 0.0
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) >= due:
            write_report(report, done, total)
            due = now + REFRESH_SECONDS
    write_report(report, done, total)


def _with_bar(items: Iterable[Item], total: int) -> Iterator[Item]:
    from tqdm import tqdm

    # tqdm draws nothing on a terminal that states no size.
    size = {} if all(os.get_terminal_size(sys.stderr.fileno())) else {"ncols": 80, "nrows": 24}
    bar = tqdm(total=total or None, leave=False, delay=QUIET_SECONDS, unit="", miniters=1, **size)

    def make_way(_record: logging.LogRecord) -> bool:
        bar.clear()
        return True

    handlers = list(logging.getLogger("sre").handlers)
    for handler in handlers:
        handler.addFilter(make_way)
    try:
        for item in items:
            yield item
            bar.update()
    finally:
        for handler in handlers:
            handler.removeFilter(make_way)
        bar.close()
