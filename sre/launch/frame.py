"""What every launcher does around its jobs: signals, the exit status and the account of failures."""

import errno
import os
import signal
import sys
from collections.abc import Callable

from sre.errors import InputError
from sre.launch.meter import Meter, metered
from sre.launch.request import Request

TAIL_BYTES = 1 << 16
TAIL_LINES = 20
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
FULL_DISK = "the disk is full; free some space and run again"
FULL_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT)


class Interrupted(BaseException):
    """The launcher was told to stop. Its argument is the signal's number."""


def launch(name: str, usage: str, run_jobs: Callable[[Request, Meter], dict[int, str]]) -> None:
    """Run the command line's jobs and exit. `run_jobs` returns, for each job that failed, what happened to it."""
    if sys.argv[1:2] in (["-h"], ["--help"]):
        print(usage.strip())
        return
    for number in STOP_SIGNALS:
        # nohup is respected; the SIGINT that a shell ignores in its background jobs is not.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    try:
        request = Request(sys.argv[1:])
        with metered(request) as meter:
            failures = run_jobs(request, meter)
        if failures:
            sys.exit(f"{name}: ERROR: {_account(request, failures)}")
    except InputError as error:
        sys.exit(f"{name}: ERROR: {error}")
    except OSError as error:
        cause = FULL_DISK if error.errno in FULL_DISK_ERRORS else error.strerror
        sys.exit(f"{name}: ERROR: {error.filename or 'cannot write a log'}: {cause}")
    except Interrupted as interruption:
        print(f"{name}: interrupted; its jobs have been stopped", file=sys.stderr)
        # Dying of the signal tells the calling shell to stop too.
        signal.signal(interruption.args[0], signal.SIG_DFL)
        signal.raise_signal(interruption.args[0])


def describe_status(status: int) -> str:
    """What a shell's exit status says about a job."""
    number = status - 128
    if number == signal.SIGKILL:
        return "was killed by signal 9, which often means that memory ran out; run again, with fewer jobs at once"
    if 0 < number < signal.NSIG:
        return f"was killed by signal {number} ({signal.strsignal(number)})"
    return f"exited with status {status}"


def log_tail(log: str) -> list[str]:
    try:
        with open(log, "rb") as stream:
            stream.seek(max(0, os.fstat(stream.fileno()).st_size - TAIL_BYTES))
            return stream.read(TAIL_BYTES).decode(errors="replace").splitlines()[-TAIL_LINES:]
    except FileNotFoundError:
        return []


def make_parent(path: str) -> None:
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)


def _interrupt(number: int, _frame: object) -> None:
    # A second Ctrl-C must not cut the cleaning up short.
    for other in STOP_SIGNALS:
        signal.signal(other, signal.SIG_IGN)
    raise Interrupted(number)


def _account(request: Request, failures: dict[int, str]) -> str:
    jobs_by_cause: dict[str, list[str]] = {}
    for job in sorted(failures):
        jobs_by_cause.setdefault(failures[job], []).append(str(job))
    log = request.log(min(failures))
    tail = log_tail(log)
    logs = request.log("*") if len(request.jobs) > 1 else log
    lines = [f"{len(failures)} / {len(request.jobs)} failed, log is in {logs}"]
    for cause, jobs in jobs_by_cause.items():
        others = f" (also {', '.join(jobs[1:10])}{', ...' if jobs[10:] else ''})" if jobs[1:] else ""
        lines.append(f"job {jobs[0]}{others} {cause}")
    if _ran_out_of_space(log, tail):
        lines.append(FULL_DISK)
    if tail:
        lines += [f"--- the end of {log} ---", *tail]
    return "\n".join(lines)


def _ran_out_of_space(log: str, tail: list[str]) -> bool:
    # On a full disk the job's own message may never have reached its log.
    disk = os.statvfs(os.path.dirname(log) or ".")
    said_so = any(os.strerror(number) in line for number in FULL_DISK_ERRORS for line in tail)
    return said_so or (disk.f_blocks > 0 and disk.f_bavail == 0)
