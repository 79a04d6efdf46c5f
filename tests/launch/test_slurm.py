import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sre.errors import InputError
from sre.launch.request import Request
from sre.launch.slurm_config import SlurmConfig, sbatch_command

SLURM = "utils/slurm.pl"
LINGER = ["echo", "started", ">", "started.JOB", ";", "sleep", "150"]


def sbatch_for(options):
    return " ".join(sbatch_command(Request([*options.split(), "a.log", "true"])))


def test_no_partition_is_assumed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert sbatch_for("--mem 4G --time 1:00:00 --num-threads 2 --max-jobs-run 5 --gpu 0") == (
        "sbatch --nodes=1 --ntasks=1 --mem=4G --time=1:00:00 --cpus-per-task=2"
    )


def test_a_site_config_in_kaldis_format(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/slurm.conf").write_bytes(
        b"\xef\xbb\xbfcommand sbatch --export=PATH\r\n\r\noption mem=* --mem-per-cpu $0 # ours\r\noption mem=0\r\n"
        b"default gpu=0\r\noption gpu=0 -p cpu\r\noption gpu=* -p gpu --gres=gpu:$0"
    )
    assert sbatch_for("--mem 2G --time 5") == "sbatch --export=PATH -p cpu --mem-per-cpu 2G --time=5"
    assert sbatch_for("--mem 0 --gpu 2") == "sbatch --export=PATH -p gpu --gres=gpu:2"
    with pytest.raises(InputError, match="no rule for --colour red"):
        sbatch_for("--colour red")


@given(st.lists(st.sampled_from(["command", "option", "default", "a=*", "=", "'", "#", "\n", "$0"]) | st.text()))
def test_any_config_is_read_or_refused(words):
    try:
        SlurmConfig(" ".join(words), "site.conf")
    except InputError as error:
        assert "site.conf, line" in str(error)


def test_a_missing_config_is_an_error(shell):
    assert "nowhere.conf: No such file" in shell.fails(SLURM, "--config", "nowhere.conf", "a.log", "true")


@pytest.fixture
def cluster(slurm, shell):
    shell.env = slurm.env | {"PATH": f"{Path(sys.executable).parent}:{slurm.env['PATH']}"}
    yield slurm
    slurm.ask("scancel", "--user=root")
    slurm.wait_until(lambda: not slurm.tasks())


def test_a_range_above_the_array_limit(cluster, shell, tmp_path):
    log = "it's 100%j $x/a.JOB.log"
    command = ["echo", "job  JOB", "$OMP_NUM_THREADS", "$SLURM_CPUS_PER_TASK", "$SLURM_MEM_PER_NODE", "|", "cat"]
    shell(SLURM, "--num-threads", 2, "--mem", "500M", "--time", 5, "JOB=1001:1004", log, *command)
    for job in range(1001, 1005):
        lines = (tmp_path / log.replace("JOB", str(job))).read_text().splitlines()
        assert lines[0].startswith("# Running on") and lines[-1].endswith("with status 0")
        assert lines[3] == f"job  {job} 2 2 500"


def test_the_middle_task_fails(cluster, shell):
    command = ["echo", "said-$((JOB*10))", ";", "test", "JOB", "!=", "2", "|", "cat"]
    message = shell.fails(SLURM, "JOB=1:3", "a.JOB.log", *command)
    assert "1 / 3 failed" in message and "job 2 exited with status 1" in message and "said-20" in message


def test_sbatchs_refusal_is_passed_on(cluster, shell):
    assert "invalid partition" in shell.fails(SLURM, "--partition", "shared", "a.log", "true").lower()


def test_interrupting_cancels_running_and_waiting_tasks(cluster, shell):
    launcher = shell.start(SLURM, "--max-jobs-run", 1, "JOB=1:5", "a.JOB.log", *LINGER, start_new_session=True)
    shell.wait_for("started.1")
    os.killpg(launcher.pid, signal.SIGINT)
    assert "interrupted" in launcher.communicate()[1]
    assert not cluster.tasks()


def test_the_tasks_of_a_killed_launcher_are_cancelled(cluster, shell):
    launcher = shell.start(SLURM, "JOB=1:2", "a.JOB.log", *LINGER, start_new_session=True)
    shell.wait_for("started.1", "started.2")
    os.killpg(launcher.pid, signal.SIGKILL)
    launcher.communicate()
    cluster.wait_until(lambda: not cluster.tasks())


@pytest.mark.slow
def test_the_next_run_cancels_tasks_whose_watchdog_died_too(cluster, shell, tmp_path):
    launcher = shell.start(SLURM, "JOB=1", "a.log", *LINGER)
    shell.wait_for("started.1")
    (old_job,) = cluster.tasks()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"PPid:\t{launcher.pid}\n" in (process / "status").read_text():
                os.kill(int(process.name), signal.SIGKILL)
    launcher.kill()
    launcher.communicate()
    assert cluster.tasks() == [old_job]
    shell(SLURM, "b.log", "squeue", "-h", "-o", "%i", ">", "queue")
    assert old_job not in (tmp_path / "queue").read_text().split()


def test_launchers_side_by_side_leave_each_other_alone(cluster, shell, tmp_path):
    first = shell.start(SLURM, "a.log", "sh", "-c", "echo > started; until [ -e go ]; do sleep 0.1; done")
    shell.wait_for("started")
    shell(SLURM, "b.log", "touch", "go")
    assert first.communicate() == ("", "") and first.returncode == 0
    assert not list((tmp_path / "q").glob("*.lock"))


@pytest.mark.slow
def test_max_jobs_run_holds_across_arrays(cluster, shell):
    alone = ["mkdir", "busy", "&&", "sleep", "1", "&&", "rmdir", "busy"]
    shell(SLURM, "--max-jobs-run", 1, "JOB=1:5", "a.JOB.log", *alone)


@pytest.mark.slow
def test_cancelled_tasks(cluster, shell):
    launcher = shell.start(SLURM, "--max-jobs-run", 1, "JOB=1:3", "a.JOB.log", *LINGER)
    shell.wait_for("started.1")
    cluster.ask("scancel", *cluster.tasks("pending"))
    cluster.ask("scancel", *cluster.tasks())
    message = launcher.communicate()[1]
    assert launcher.returncode == 1 and "3 / 3 failed" in message and "job 1" in message
    assert all("cancelled" in line for line in message.splitlines() if line.startswith("job "))


@pytest.mark.slow
def test_a_task_that_runs_out_of_memory(cluster, shell):
    greedy = "import time; held = b'x' * 200_000_000; time.sleep(20)"
    assert "ran out of memory" in shell.fails(SLURM, "--mem", "50M", "a.log", sys.executable, "-c", greedy)


@pytest.mark.slow
def test_a_task_that_times_out(cluster, shell):
    launcher = shell.start(SLURM, "--time", 5, "JOB=1", "a.log", *LINGER)
    shell.wait_for("started.1")
    (job,) = cluster.tasks()
    cluster.ask("scontrol", "update", f"JobId={job}", "TimeLimit=1")
    assert "timed out" in launcher.communicate()[1]


def test_a_task_killed_by_signal_9(cluster, shell):
    assert "killed by signal 9" in shell.fails(SLURM, "a.log", "kill", "-9", "$$")
