"""Slurm's commands, and one launcher's jobs in its queue."""

import fcntl
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sre.errors import InputError

CANCEL_SECONDS = 120
LOCK_SUFFIX = ".lock"
FINAL_STATES = "BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED TIMEOUT"
NOT_AN_ARRAY = "N/A"


def ask_slurm(command: list[str], environment: dict[str, str] | None = None, keep_open: tuple[int, ...] = ()) -> str:
    if not shutil.which(command[0]):
        raise InputError(f"{command[0]} is not on PATH; run on a Slurm login node, or use run.pl")
    result = subprocess.run(
        command, env=environment, pass_fds=keep_open, stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
    )
    if result.returncode:
        raise InputError(f"{command[0]} failed with status {result.returncode}: {result.stderr.strip()}")
    return result.stdout


def array_limit() -> int:
    """How many tasks the cluster allows in one array; 1 where arrays are turned off."""
    limits = re.findall(r"(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)", ask_slurm(["scontrol", "show", "config"]))
    return max(1, min(map(int, limits), default=1))


def task_states(name: str) -> dict[tuple[str, int], str]:
    """The state of each task that Slurm remembers under this job name, by job id and array index."""
    command = ["squeue", "--noheader", "--all", "--array", "--states=all", f"--name={name}", "--format=%F %K %T"]
    states = {}
    for line in ask_slurm(command, _without_filters()).splitlines():
        job_id, index, state = line.split()
        # A cancelled array keeps one record, with no single index, for the tasks that never started.
        if index.isdigit() or index == NOT_AN_ARRAY:
            states[job_id, int(index) if index.isdigit() else 0] = state
    return states


def is_final(state: str) -> bool:
    return state in FINAL_STATES.split()


def cancel(name: str) -> None:
    """Cancel the jobs of this name, and wait until none of them runs."""
    deadline = time.monotonic() + CANCEL_SECONDS
    pause = 0.1
    while not all(map(is_final, task_states(name).values())):
        if time.monotonic() > deadline:
            raise InputError(f"the Slurm jobs named {name} do not stop; run again when squeue no longer lists them")
        # scancel may complain of a task that has just ended; the next look at the queue decides.
        with suppress(InputError):
            ask_slurm(["scancel", f"--name={name}"], _without_filters())
        time.sleep(pause)
        pause = min(2 * pause, 5)


class Submission:
    """The jobs of one launcher: they share a name that no others have, and a directory for their script and markers."""

    def __init__(self, directory: str, watchdog_pipe: int) -> None:
        self.directory = directory
        self.name = os.path.basename(directory)
        self._watchdog_pipe = watchdog_pipe

    def submit(self, sbatch: list[str], script_and_arguments: list[str], environment: dict[str, str]) -> str:
        """Submit a job and return its id."""
        # Slurm expands % in an output path, unless that holds a backslash.
        special = "\\" if "\\" in self.directory else "%"
        output = os.path.join(self.directory.replace(special, 2 * special), "slurm.%j.out")
        own = ["--parsable", f"--job-name={self.name}", f"--output={output}"]
        # sbatch holds the watchdog's pipe, so that a job on its way in when we are killed is cancelled too.
        answer = ask_slurm([*sbatch, *own, *script_and_arguments], environment, (self._watchdog_pipe,))
        if not (match := re.search(r"^\d+", answer, re.MULTILINE)):
            raise InputError(f"{sbatch[0]} gave no job id, but '{answer.strip()}'; check the config's command line")
        return match[0]


@contextmanager
def submission(queue_dir: str, label: str) -> Iterator[Submission]:
    """A submission whose jobs do not outlive the launcher.

    On an error or a signal they are cancelled here. After signal 9 a watchdog in another session cancels them, and if
    that died too, the next launcher in this directory finds the lock free and does so before it submits anything.
    """
    os.makedirs(queue_dir, exist_ok=True)
    _cancel_abandoned(queue_dir)
    name = re.sub(r"[^A-Za-z0-9_.]", "_", label)[:40] + "-" + os.urandom(6).hex()
    directory = os.path.join(queue_dir, name)
    with open(directory + ".new", "w") as lock, _watchdog(name) as pipe:
        # The lock gets its name only once it is held, or a neighbour could take it for abandoned.
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.rename(lock.name, directory + LOCK_SUFFIX)
        os.mkdir(directory)
        try:
            yield Submission(directory, pipe)
        except BaseException:
            # If Slurm cannot be reached the lock file stays, and the next launcher tries again.
            with suppress(InputError):
                cancel(name)
                _remove(directory)
            raise
        _remove(directory)


@contextmanager
def _watchdog(name: str) -> Iterator[int]:
    """A process that cancels the named jobs if the yielded pipe closes before the block has ended well."""
    with subprocess.Popen(
        ["sh", "-c", 'read -r _ || scancel --name="$0"', name],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=_without_filters(),
        start_new_session=True,
    ) as process:
        assert process.stdin is not None
        yield process.stdin.fileno()
        process.communicate(b"\n")


def _cancel_abandoned(queue_dir: str) -> None:
    for entry in os.listdir(queue_dir):
        if entry.endswith(LOCK_SUFFIX):
            with suppress(BlockingIOError, FileNotFoundError), open(os.path.join(queue_dir, entry), "r+") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                cancel(entry.removesuffix(LOCK_SUFFIX))
                _remove(lock.name.removesuffix(LOCK_SUFFIX))


def _remove(directory: str) -> None:
    # Over NFS, a file that a finishing task still holds open cannot be removed.
    shutil.rmtree(directory, ignore_errors=True)
    with suppress(FileNotFoundError):
        os.remove(directory + LOCK_SUFFIX)


def _without_filters() -> dict[str, str]:
    """The environment without the user's defaults for squeue and scancel, which could hide our jobs."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SCANCEL_"))}
