"""Shares work on a loaded system among processes. They are forked, so all use one copy of its models."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from threading import Thread
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from sre.errors import InputError, parameter

Task = TypeVar("Task")
Result = TypeVar("Result")

MOST_JOBS = 1024
_TASKS_AHEAD = 2  # For each job. Finished results wait for their turn, so they must not pile up.
_work: Callable[[Any], Any]


def count_jobs(nj: int | None) -> int:
    """By default one for each core, or as many as a launcher has given threads."""
    if nj is None:
        threads = os.environ.get("OMP_NUM_THREADS", "")
        return max(1, int(threads)) if threads.isdecimal() else len(os.sched_getaffinity(0))
    if not 1 <= nj <= MOST_JOBS:
        raise InputError(f"{parameter('nj')} must lie between 1 and {MOST_JOBS}, not {nj}")
    return nj


def in_jobs(work: Callable[[Task], Result], tasks: Sequence[Task], nj: int) -> Iterator[Result]:
    """The result of each task, in order."""
    if min(nj, len(tasks)) <= 1:
        yield from map(work, tasks)
        return
    pool = ProcessPoolExecutor(min(nj, len(tasks)), multiprocessing.get_context("fork"), _start_job, (work,))
    running: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            running.append(pool.submit(_do, task))
            if len(running) > _TASKS_AHEAD * nj:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except BrokenProcessPool:
        raise InputError(f"a job was killed, perhaps for lack of memory; lower {parameter('nj')}") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_job(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    threadpool_limits(1)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # SciPy's own BLAS may not be loaded yet.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _do(task: Any) -> Any:
    return _work(task)
