import os
import subprocess
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from sre.io.lists import read_map
from sre.io.tables import read_table

STEP = Path(__file__).parents[2] / "steps/make_features.sh"
CONF = "--sample-frequency=8000\n--vad=energy\n"


@pytest.fixture
def step(recordings, speech, tmp_path):
    for name in "train", "dev":
        recordings({f"{name}{seed}": speech(seed, 1) for seed in range(4)}, name=f"my $data/{name}")
    (tmp_path / "a.conf").write_text(CONF)
    (tmp_path / "b.conf").write_text(CONF + "--num-ceps=5\n")

    def call(*options, out="my 'feats'"):
        words = [STEP, "--sets", "train dev", "--nj", "1", *options, "my $data", out, "a.conf", "b.conf"]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)

    return call


def test_only_what_changed_is_redone(step, tmp_path):
    def redone():
        for archive in tmp_path.glob("*/*/*.ark"):
            os.utime(archive, (0, 0))
        result = step()
        assert result.returncode == 0, result.stderr
        return sorted(f"{ark.parent.name}/{ark.stem}" for ark in tmp_path.glob("*/*/*.ark") if ark.stat().st_mtime)

    assert redone() == ["a/dev.1", "a/train.1", "b/dev.1", "b/train.1"]
    (tmp_path / "a.conf").write_text(CONF + "--frame-shift=10  # the default\n")
    (tmp_path / "my $data/dev/trials").write_text("train0 dev0 target\n")
    assert redone() == []
    (tmp_path / "b.conf").write_text(CONF + "--num-ceps=6\n")
    (tmp_path / "my $data/dev/dev0.wav").write_bytes((tmp_path / "my $data/dev/dev1.wav").read_bytes()[:-2] + b"\1\1")
    assert redone() == ["a/dev.1", "b/dev.1", "b/train.1"]


def test_bad_audio_over_all_jobs_and_sets(step, tmp_path):
    bad, feats = ["train/train0", "train/train1", "dev/dev3"], tmp_path / "my 'feats'"
    for name in bad:
        (tmp_path / f"my $data/{name}.wav").write_text("not audio")
    assert step("--skip-bad-audio", "true").returncode == 0
    assert list(read_map(feats / "train.skipped", rest=True)) == ["train0", "train1"]
    table = dict(read_table(f"scp:{feats}/a/dev.scp"))
    assert [len(rows) > 0 for rows in table.values()] == [True, True, True, False]
    seconds = {key: float(value) for key, value in read_map(feats / "a/dev.seconds").items()}
    assert seconds == pytest.approx({key: len(rows) / 100 for key, rows in table.items()})

    result = step("--nj", "2")
    assert result.returncode == 1
    assert all(f"{name}.wav" in result.stderr for name in bad)
    assert not list(feats.glob("*/*.scp"))


@pytest.mark.slow
def test_features_do_not_depend_on_the_number_of_jobs(step, tmp_path):
    assert step(out="one").returncode == step("--nj", "50", out="many").returncode == 0
    for name in "a/train", "b/dev":
        one, many = (dict(read_table(f"scp:{tmp_path}/{out}/{name}.scp")) for out in ("one", "many"))
        assert list(one) == list(many)
        for key in one:
            assert_array_equal(one[key], many[key])
