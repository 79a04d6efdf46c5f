"""The mechanism in steps/stamps.sh, through a step that only copies."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from shell_tools import CHECKOUT

from sre.io.tables import TableWriter

STEP = """#!/usr/bin/env bash
. "$1/steps/common.sh"
if stale "$PWD/out/.stamp" "$2" conf t.scp optional -- out/result; then
  [ ! -e out/.stamp.work/checkpoint ] || echo resumed
  touch out/.stamp.work/checkpoint
  [ ! -e interrupt ] || exit 1
  launch "$PWD/out/log/copy.log" cp -- "$3" out/result
  finished "$PWD/out/.stamp"
  echo worked
fi
"""


@pytest.fixture
def step(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("step.sh").write_text(STEP)
    Path("conf").write_text("one")
    write_table(1)

    def call(settings="a", source="conf", root=CHECKOUT, **variables):
        command = ["bash", "step.sh", root, settings, source]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        call.log = done.stderr
        return done.stdout.split() if done.returncode == 0 else done.stderr

    return call


def write_table(value):
    with TableWriter("ark,scp:t.ark,t.scp", "front end") as writer:
        writer.write("key", np.full(3, value, "f4"))


@pytest.mark.parametrize(
    "change",
    [
        lambda: Path("conf").write_text("two"),
        lambda: Path("optional").touch(),
        lambda: write_table(2),
        lambda: Path("out/result").unlink(),
        lambda: Path("out/result").write_text("own"),
    ],
)
def test_a_change_to_an_input_or_an_output_redoes_the_work(step, change):
    assert step() == ["worked"]
    change()
    assert step() == ["worked"]
    assert step() == []


def test_only_settings_and_content_count(step):
    step()
    Path("conf").write_text("one")
    write_table(1)
    assert step() == []
    assert step("b") == ["worked"]


def test_large_files_count_by_content(step):
    os.truncate("conf", 40 << 20)
    step(source="t.scp")
    os.utime("conf", (0, 0))
    assert step(source="t.scp") == []
    with open("conf", "r+b") as file:
        file.seek(20 << 20)
        file.write(b"other")
    os.utime("conf", (0, 0))
    assert step(source="t.scp") == ["worked"]


def test_an_archive_counts_by_content_and_not_by_its_age(step):
    step()
    os.utime("t.ark.fingerprint", (0, 0))
    assert step() == []
    Path("t.ark").write_bytes(Path("t.ark").read_bytes()[:-1] + b"@")  # As another toolkit would: no new fingerprint.
    assert step() == ["worked"]


def test_the_code_counts_by_content_wherever_it_lies(step, tmp_path):
    step()
    root = tmp_path / "release"
    for name in ("sre", "steps", "utils"):
        shutil.copytree(CHECKOUT / name, root / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(CHECKOUT / "path.sh", root)
    assert step(root=root) == []
    for name in ("sre/models/transforms/nap.py", "sre/reporting/templates/report.css", "steps/subsystems/jfa.sh"):
        (root / name).write_text((root / name).read_text() + "\n")
        assert step(root=root) == ["worked"]
        assert step.log.count("the code of sre or its steps has changed") == 1
    Path("interrupt").touch()
    step(root=root, SRE_RESUME="force")
    Path("interrupt").unlink()
    assert step() == ["worked"]  # Not "resumed": the checkpoint is the other code's.


def test_checkpoints_last_only_while_the_inputs_do(step):
    for value, expected in [(1, ["resumed", "worked"]), (2, ["worked"])]:
        Path("interrupt").touch()
        step(str(value))
        Path("interrupt").unlink()
        write_table(value)
        assert step(str(value)) == expected
    assert not Path("out/.stamp.work").exists()


def test_forcing_and_checking(step):
    assert "stage 3 (UBM) is missing or out of date" in step(SRE_RESUME="check", SRE_STAGE="3 (UBM)")
    step()
    assert step(SRE_RESUME="check") == []
    assert step(SRE_RESUME="force") == ["worked"]


def test_launch_keeps_awkward_names_from_the_shell(step):
    name = '-it\'s a "$(touch ran)" `touch ran`; é\\n\t*'
    Path(name).write_text("awkward")
    assert step(source=name) == ["worked"]
    assert Path("out/result").read_text() == "awkward" and not Path("ran").exists()
