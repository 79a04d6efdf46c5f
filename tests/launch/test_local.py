import fcntl
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sre.errors import InputError
from sre.launch.request import Request

RUN = "utils/run.pl"
# A job with a child that ignores polite requests, and that outlives the shell which started it.
STUBBORN = ["bash", "-c", "( (trap '' TERM INT; echo $BASHPID > pid.JOB; exec sleep 100) & ); sleep 100"]


def is_alive(pid):
    try:
        return Path(f"/proc/{int(pid)}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_logs_have_kaldis_layout(shell, tmp_path):
    shell(RUN, "--mem", "4G", "-V", "N=2:3", "new dir/a.N.log", "echo", "job", "N", "|", "tr", "j", "J")
    assert sorted(path.name for path in (tmp_path / "new dir").iterdir()) == ["a.2.log", "a.3.log"]
    assert re.fullmatch(
        r"# echo job 3 \| tr j J\n# Started at .*\n#\nJob 3\n"
        r"# Accounting: time=\d+ threads=1\n# Ended \(code 0\) at .*, elapsed time \d+ seconds\n",
        (tmp_path / "new dir/a.3.log").read_text(),
    )


def test_words_with_spaces_stay_text_and_others_reach_bash(shell, tmp_path):
    awkward = 'it\'s "$(touch ran)" é \\'
    shell(RUN, "a.log", "printf", "%s:", awkward, "", r"$'a\x20b'", "$((1+1))", ">", "out")
    assert (tmp_path / "out").read_text() == f"{awkward}::a b:2:"
    assert not (tmp_path / "ran").exists()


def test_a_failure_inside_a_pipe_counts(shell):
    assert "1 / 1 failed" in shell.fails(RUN, "a.log", "false", "|", "cat")


def test_the_middle_job_fails(shell, tmp_path):
    message = shell.fails(RUN, "JOB=1:3", "a.JOB.log", "echo", "said-$((JOB*10))", ";", "test", "JOB", "!=", "2")
    assert "1 / 3 failed, log is in a.*.log" in message
    assert "said-20" in message and "said-10" not in message
    assert "said-30" in (tmp_path / "a.3.log").read_text()


def test_signal_9_and_a_full_disk_are_named(shell):
    assert "killed by signal 9" in shell.fails(RUN, "a.log", "kill", "-9", "$$")
    assert "the disk is full" in shell.fails(RUN, "a.log", "echo", "x", ">/dev/full")
    assert "the disk is full" in shell.fails(RUN, "/dev/full", "true")


@pytest.mark.parametrize(("options", "expected"), [([], "1 1\n"), (["--num-threads=3"], "3 3\n")])
def test_threads(shell, tmp_path, options, expected):
    words = ["a.log", "echo", "$OPENBLAS_NUM_THREADS", "$NUMBA_NUM_THREADS", ">out"]
    shell(RUN, *options, *words, env=shell.env | {"OPENBLAS_NUM_THREADS": "8"})
    assert (tmp_path / "out").read_text() == expected


def test_max_jobs_run(shell):
    alone = ["mkdir", "busy", "&&", "sleep", "0.05", "&&", "rmdir", "busy"]
    shell(RUN, "--max-jobs-run", 1, "JOB=1:3", "a.JOB.log", *alone)
    meet = "touch here.JOB; until [ -e here.1 -a -e here.2 -a -e here.3 ]; do sleep 0.01; done"
    shell(RUN, "JOB=1:3", "--max-jobs-run", 3, "a.JOB.log", "timeout", "60", "sh", "-c", meet)


@pytest.mark.parametrize(("pick", "expected"), [("failed", ["ran.2"]), ("incomplete", ["ran.2", "ran.3"])])
def test_pick(shell, tmp_path, pick, expected):
    shell.fails(RUN, "JOB=1:2", "a.JOB.log", "test", "JOB", "=", "1")
    shell(RUN, "--pick", pick, "JOB=1:3", "a.JOB.log", "touch", "ran.JOB")
    assert sorted(path.name for path in tmp_path.glob("ran.*")) == expected


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("JOB=0:2 a.JOB.log true", "not a job range"),
        ("JOB=3:2 a.JOB.log true", "not a job range"),
        ("JOB=1: a.JOB.log true", "not a job range"),
        ("JOB=1:999999999 a.JOB.log true", "more than"),
        ("JOB=1:2 a.log true", "put JOB in its name"),
        ("--num-threads 0 a.log true", "positive whole number"),
        ("--mem", "needs a value"),
        ("a.log", "expected"),
    ],
)
def test_bad_command_lines(words, expected):
    with pytest.raises(InputError, match=expected):
        Request(words.split())


@given(st.lists(st.sampled_from(["JOB=1:2", "N=", "--mem", "--a=b", "-pe", "-V", "-tc", "2", "a.JOB", ""]) | st.text()))
def test_any_command_line_is_read_or_refused(words):
    with suppress(InputError):
        assert Request(words).jobs


@pytest.mark.parametrize(("number", "send"), [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)])
def test_no_job_is_left_behind(shell, tmp_path, number, send):
    launcher = shell.start(RUN, "--max-jobs-run", 2, "JOB=1:3", "a.JOB.log", *STUBBORN, start_new_session=True)
    pids = shell.wait_for("pid.1", "pid.2")
    send(launcher.pid, number)
    assert "interrupted" in launcher.communicate()[1]
    assert launcher.returncode == -number
    assert not any(map(is_alive, pids))
    assert not (tmp_path / "a.3.log").exists()


def test_jobs_hold_the_lock_and_die_with_the_group(shell, tmp_path):
    with open(tmp_path / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        launcher = shell.start(RUN, "JOB=1", "a.log", *STUBBORN, start_new_session=True, pass_fds=[lock.fileno()])
    (pid,) = shell.wait_for("pid.1")
    launcher.kill()
    launcher.communicate()
    with open(tmp_path / "lock") as lock:
        with pytest.raises(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        os.killpg(launcher.pid, signal.SIGKILL)
        fcntl.flock(lock, fcntl.LOCK_EX)
    while is_alive(pid):
        time.sleep(0.01)


def test_the_launchers_import_nothing_heavy():
    code = "import sys, sre.launch.local, sre.launch.slurm; assert not {'numpy', 'sre.cli'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
