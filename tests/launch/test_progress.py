import os
import re
import signal
import sys

import pytest
from terminals import Terminal

from sre.launch.meter import Meter
from sre.launch.reports import REPORT_VARIABLE, read_report, write_report
from sre.launch.request import Request
from sre.progress import as_one_loop, progress

# Does as many of ten items as its argument says, and the rest once the file `go` exists.
JOB = """
import logging, os, sys, time
from sre.progress import progress
logging.getLogger("sre").addHandler(logging.StreamHandler())
for item in progress(range(10)):
    while item >= int(sys.argv[1]) and not os.path.exists("go"):
        time.sleep(0.02)
    time.sleep(0 if os.path.exists("go") else 0.3)
    if item == 8:
        logging.getLogger("sre").warning("a warning")
"""


@pytest.fixture
def job(tmp_path):
    (tmp_path / "job.py").write_text(JOB)
    return sys.executable, "job.py"


def hidden_files(directory):
    return list(directory.rglob(".*.partial"))


def shows(pattern):
    return lambda text: re.search(pattern, text)


def test_one_line_covers_running_and_waiting_jobs_and_logs_stay_clean(shell, job):
    launcher = shell.checkout / "utils/run.pl"
    terminal = Terminal(shell, launcher, "--max-jobs-run", 2, "JOB=2:5", "feats/log/work.JOB.log", *job, "JOB")
    terminal.read(shows(r"feats/work: 12%, 0:\d\d left"))  # 2 + 3 of 40
    (shell.directory / "go").touch()
    assert terminal.screen() == [] and terminal.process.returncode == 0
    for log in shell.directory.glob("feats/log/*"):
        assert [line for line in log.read_bytes().split(b"\n") if line[:1] not in b"#"] == [b"a warning"]


def test_steps_side_by_side_share_the_line_and_ctrl_c_leaves_nothing(shell, job):
    script = 'for name in a b; do "$0" $name/log/train.log "$@" & done; trap wait INT; wait'
    launcher, board = shell.checkout / "utils/run.pl", str(shell.directory)
    terminal = Terminal(shell, "bash", "-c", script, launcher, *job, 2, columns=60, SRE_PROGRESS_BOARD=board)
    text = terminal.read(shows(r"[ab]/train: 20%.* \| [ab]/train: 20%"))
    assert max(map(len, text.replace("\x1b[K", "").split("\r"))) < 60 and hidden_files(shell.directory)
    os.killpg(terminal.process.pid, signal.SIGINT)
    assert terminal.screen() == ["run.pl: interrupted; its jobs have been stopped"] * 2
    assert not hidden_files(shell.directory)


def test_slurm_tasks_report_too(shell, job, slurm):
    launcher = shell.checkout / "utils/slurm.pl"
    terminal = Terminal(shell, launcher, "JOB=1:1", "log/work.JOB.log", *job, 3, **slurm.env)
    terminal.read(shows("work: 30%"))
    (shell.directory / "go").touch()
    assert terminal.screen() == [] and not hidden_files(shell.directory)


def test_without_a_terminal_nothing_is_shown_or_written(shell):
    result = shell("utils/run.pl", "log/a.log", f'sleep 1.3; echo "to:${REPORT_VARIABLE}"'.replace(" ", "${IFS}"))
    assert result.stderr == "" and "\nto:\n" in (shell.directory / "log/a.log").read_text()
    items = [1, 2]
    assert progress(items) is items


@pytest.mark.parametrize("columns", [100, 0])
def test_a_program_by_itself_draws_a_bar_that_makes_way_for_messages(shell, job, columns):
    terminal = Terminal(shell, *job, 5, columns=columns)
    terminal.read(shows(r"5/10 \[00:\d\d<00:\d\d"))
    (shell.directory / "go").touch()
    assert terminal.screen() == ["a warning"]


def test_only_the_outer_loop_reports_and_groups_count_as_one(tmp_path, monkeypatch):
    report = str(tmp_path / "report")
    monkeypatch.setenv(REPORT_VARIABLE, report)
    monkeypatch.setattr("sre.progress.REFRESH_SECONDS", 0)
    seen = [read_report(report) for _ in progress("abc") for _ in progress(range(2))]
    assert seen == [(0, 3), (0, 3), (1, 3), (1, 3), (2, 3), (2, 3)] and read_report(report) == (3, 3)
    seen = [(item, read_report(report)) for group in as_one_loop(["ab", "", "c"], 3) for item in progress(group)]
    assert seen == [("a", (0, 3)), ("b", (1, 3)), ("c", (2, 3))]
    monkeypatch.setenv(REPORT_VARIABLE, str(tmp_path / "absent/report"))
    assert list(progress("abc")) == ["a", "b", "c"]


def test_the_time_left_follows_the_pace_since_start_up(tmp_path):
    meter = Meter(Request(["JOB=1:2", f"{tmp_path}/JOB.log", "true"]))
    meter.is_shown, meter.started = True, {1}

    def text(elapsed, done, total=100):
        write_report(meter.report_of(1), done, total)
        return meter.text(elapsed)

    assert meter.text(5) == "0:05"
    assert text(8, 0) == "0% after 0:08" and text(9, 1) == "0% after 0:09"
    assert text(10, 0) == "0% after 0:10"
    assert text(70, 50) == "25%, 3:00 left"
    assert text(80, 0) == "0% after 1:20"  # Another loop.
    assert text(2080, 50) == "25%, 1:40:00 left"
    assert text(2090, 7, total=0) == "7 done in 34:50"
