"""Usage: run.pl [options] [JOB=1:N] <log-file> <command>...

Run a command under bash on this machine, once for each job number, and wait for all of them.
JOB is replaced by the number in the log's name and in the command.

  --max-jobs-run N  jobs at once (default: the cores, divided by --num-threads)
  --num-threads N   BLAS and numba threads for each job (default: 1)
  --pick WHICH      all (default); failed: those whose log ends in a failure;
                    incomplete: those whose log does not end in success

Options meant for a cluster, such as --mem and --time, are ignored.
"""

import os
import re
import signal
import sys
import time
from contextlib import suppress

from sre.errors import InputError
from sre.launch.frame import describe_status, launch, log_tail, make_parent
from sre.launch.meter import Meter
from sre.launch.reports import REPORT_VARIABLE
from sre.launch.request import Request

GRACE_SECONDS = 2.0
PR_SET_CHILD_SUBREAPER = 36


def run_jobs(request: Request, meter: Meter) -> dict[int, str]:
    waiting = _picked_jobs(request)[::-1]
    meter.count = len(waiting)
    at_once = request.count("max_jobs_run") or max(1, _cores() // request.threads)
    running: dict[int, tuple[int, float]] = {}
    failures = {}
    _adopt_orphans()
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                job = waiting.pop()
                running[_start(request, job, meter.report_of(job))] = job, time.monotonic()
                meter.started.add(job)
            pid, wait_status = os.wait()
            if pid in running:
                job, started = running.pop(pid)
                meter.ended.add(job)
                code = os.waitstatus_to_exitcode(wait_status)
                status = code if code >= 0 else 128 - code
                _close_log(request, job, status, round(time.monotonic() - started))
                if status:
                    failures[job] = describe_status(status)
    except BaseException:
        _stop(set(running))
        raise
    if failures:
        # A job that was killed may have left workers, which would write into the next run.
        _stop(set())
    return failures


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _picked_jobs(request: Request) -> list[int]:
    pick = request.options.get("pick", "all")
    if pick == "all":
        return list(request.jobs)
    if pick == "failed":
        return [job for job in request.jobs if _logged_status(request.log(job))]
    if pick == "incomplete":
        return [job for job in request.jobs if _logged_status(request.log(job)) != 0]
    raise InputError(f"--pick takes all, failed or incomplete, not '{pick}'")


def _logged_status(log: str) -> int | None:
    match = re.match(r"# Ended \(code (\d+)\)", "".join(log_tail(log)[-1:]))
    return int(match[1]) if match else None


def _start(request: Request, job: int, report: str) -> int:
    """Start a job in our process group and with our descriptors, among which is the experiment's lock."""
    log, command = request.log(job), request.command(job)
    make_parent(log)
    with open(log, "w", errors="surrogateescape") as stream:
        stream.write(f"# {command}\n# Started at {time.ctime()}\n#\n")
    return os.posix_spawnp(
        "bash",
        ["bash", "-o", "pipefail", "-c", "--", command],
        request.environment() | {REPORT_VARIABLE: report},
        file_actions=[
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_OPEN, 1, log, os.O_WRONLY | os.O_APPEND, 0),
            (os.POSIX_SPAWN_DUP2, 1, 2),
        ],
        setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],
    )


def _close_log(request: Request, job: int, status: int, seconds: int) -> None:
    with open(request.log(job), "a") as stream:
        stream.write(f"# Accounting: time={seconds} threads={request.threads}\n")
        stream.write(f"# Ended (code {status}) at {time.ctime()}, elapsed time {seconds} seconds\n")


def _adopt_orphans() -> None:
    """Keep a job's children among our descendants when the job dies first, so that they can still be found."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _stop(jobs: set[int]) -> None:
    """End the jobs and all that they started. The process group is our caller's too, so it cannot be signalled."""
    deadline = time.monotonic() + GRACE_SECONDS
    asked: set[int] = set()
    while time.monotonic() < deadline + GRACE_SECONDS:
        is_late = time.monotonic() > deadline
        for pid in jobs | _descendants():
            if is_late or pid not in asked:
                asked.add(pid)
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, signal.SIGKILL if is_late else signal.SIGTERM)
        try:
            while ended := os.waitpid(-1, os.WNOHANG)[0]:
                jobs.discard(ended)
        except ChildProcessError:
            return
        time.sleep(0.02)


def _descendants() -> set[int]:
    children: dict[int, list[int]] = {}
    for entry in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else []):
        with suppress(OSError, IndexError), open(f"/proc/{entry}/stat", "rb") as stream:
            parent = int(stream.read().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(entry))
    family = [os.getpid()]
    for pid in family:
        family += children.pop(pid, [])
    return set(family[1:])


if __name__ == "__main__":
    launch("run.pl", __doc__, run_jobs)
