"""The `slurm` fixture: a real one-node cluster, on the loopback of a network namespace of its own.

Pass `env=slurm.env` to a subprocess; there sbatch, squeue, scancel and scontrol reach this cluster.
"""

import os
import shlex
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest

CLIENTS = ("sbatch", "squeue", "scancel", "scontrol", "sinfo")
NEEDED = (*CLIENTS, "slurmctld", "slurmd", "munged", "mungekey", "ip", "unshare", "nsenter")
# More CPUs are claimed than a small machine has, so that tasks run side by side; the array limit is low so that
# splitting is exercised; and the scheduler does not wait.
CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={home}/munge.sock
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=4000
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=1
JobAcctGatherParams=OverMemoryKill
MaxArraySize=3
KillWait=2
MailProg=/bin/true
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=64000
PartitionName=unusual Nodes=ALL Default=YES State=UP
"""


@dataclass
class Cluster:
    env: dict

    def ask(self, *command):
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout

    def tasks(self, states="all"):
        """The ids of the tasks that have not ended."""
        chosen = [] if states == "all" else [f"--states={states}"]
        return self.ask("squeue", "--noheader", "--array", "--format=%i", *chosen).split()

    def wait_until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "the cluster did not get there in time"
            time.sleep(0.1)


def start(stack, command, env, log):
    process = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    @stack.callback
    def stop():
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def enter_new_namespace(stack, env):
    """The words that run a command in it. It lasts as long as a shell that waits on our pipe."""
    # Without the second address Slurm cannot resolve even 127.0.0.1.
    script = "ip link set lo up && ip addr add 127.0.0.2/8 dev lo && echo ready && read -r _"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    holder = stack.enter_context(subprocess.Popen(["unshare", "--net", "sh", "-c", script], env=env, **pipes))
    if holder.stdout.readline() != b"ready\n":
        pytest.skip("cannot make a network namespace")
    return ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]


@pytest.fixture(scope="session")
def slurm():
    env = {name: value for name, value in os.environ.items() if not name.startswith(("SLURM_", "SBATCH_"))}
    env["PATH"] += ":/usr/sbin:/sbin"
    if os.geteuid() != 0 or not all(shutil.which(name, path=env["PATH"]) for name in NEEDED):
        pytest.skip("needs root, Slurm's daemons and munge")
    with ExitStack() as stack:
        # munged wants a short path that anyone may traverse, which pytest's own directories are not.
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm", dir="/tmp")))
        home.chmod(0o755)
        for name in ("state", "spool", "bin"):
            (home / name).mkdir()
        (home / "slurm.conf").write_text(CONFIG.format(home=home, host=socket.gethostname().split(".")[0]))
        env["SLURM_CONF"] = str(home / "slurm.conf")
        inside = enter_new_namespace(stack, env)
        for name in CLIENTS:
            client = shlex.join([*inside, shutil.which(name, path=env["PATH"])])
            (home / "bin" / name).write_text(f'#!/bin/sh\nexec {client} "$@"\n')
            (home / "bin" / name).chmod(0o755)
        cluster = Cluster(env | {"PATH": f"{home / 'bin'}:{env['PATH']}"})

        log = stack.enter_context(open(home / "daemons.log", "w"))
        subprocess.run(["mungekey", "--create", f"--keyfile={home}/key"], env=env, check=True)
        files = {"socket": "munge.sock", "key-file": "key", "pid-file": "munged.pid", "seed-file": "seed"}
        start(stack, [*inside, "munged", "-F", *(f"--{flag}={home / name}" for flag, name in files.items())], env, log)
        try:
            cluster.wait_until((home / "munge.sock").exists)
            start(stack, [*inside, "slurmctld", "-D"], env, log)
            start(stack, [*inside, "slurmd", "-D"], env, log)
            cluster.wait_until(lambda: cluster.ask("sinfo", "--noheader", "--format=%T").strip() == "idle")
        except AssertionError:
            pytest.fail("Slurm did not start:\n" + (home / "daemons.log").read_text())
        yield cluster
        cluster.ask("scancel", "--user=root")
        cluster.wait_until(lambda: not cluster.tasks())
