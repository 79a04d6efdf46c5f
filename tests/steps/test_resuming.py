"""The mechanism in steps/common.sh, through a step that only copies."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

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

    def call(settings="a", source="conf", **variables):
        command = ["bash", "step.sh", Path(__file__).parents[2], settings, source]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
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
