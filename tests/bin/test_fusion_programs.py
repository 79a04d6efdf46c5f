"""Fusion through the programs and the step."""

import os
import random
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from sre.io.lists import write_map
from sre.io.trials import read_scored, read_trials, write_scores
from sre.io.tsv import read_tsv

STEP = Path(__file__).parents[2] / "steps" / "fuse.sh"
DEV_TRIALS = "data/dev_test/trials"
DEV_SCORES = ["a=scores/a/dev.scores", "b=scores/b/dev.scores"]
DIRS = ["--enroll-dir=data/dev_enroll", "--test-dir=data/dev_test"]
SECONDS = ["--enroll-seconds=feats/dev_enroll.seconds", "--test-seconds=feats/dev_test.seconds"]


def write_lines(path, lines):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(f"{line}\n" for line in lines))


def write_set(name, speakers, rng):
    """Ids are `<speaker>-<number>`. The test 0-t0 is silent."""
    ids = {}
    for side, count in ("enroll", 2), ("test", 8):
        ids[side] = keys = [f"{speaker}-{side[0]}{number}" for speaker in range(speakers) for number in range(count)]
        directory = f"data/{name}_{side}"
        write_lines(f"{directory}/utt2spk", [f"{key} {key}" for key in keys])
        write_map(f"{directory}/wav.scp", dict.fromkeys(keys, "none.wav"))
        write_map(f"{directory}/utt2channel", {key: ["landline", "cellular"][int(key[-1]) % 2] for key in keys})
        write_lines(f"feats/{name}_{side}.seconds", [f"{key} {rng.uniform(3, 20):.2f}" for key in keys])
    pairs = [(model, test, model.split("-")[0] == test.split("-")[0]) for model, test in product(*ids.values())]
    labelled = [f"{model} {test} {'target' if same else 'nontarget'}" for model, test, same in pairs]
    write_lines(f"data/{name}_test/trials", labelled)
    write_lines(f"data/{name}_test/trials_half", labelled[::2])
    write_lines(f"data/{name}_test/pairs", [f"{model} {test}" for model, test, _ in pairs])
    for system in "abc":
        scores = [f"{model} {test} {rng.normal(2 * same) * (test != '0-t0'):.5f}" for model, test, same in pairs]
        write_lines(f"scores/{system}/{name}.scores", scores)


@pytest.fixture(autouse=True)
def exp(tmp_path, monkeypatch):
    (tmp_path / "a b").mkdir()
    monkeypatch.chdir(tmp_path / "a b")
    rng = np.random.default_rng(0)
    write_set("dev", 10, rng)
    write_set("eval", 5, rng)


@pytest.mark.parametrize("options", [["--method=mlp", *DIRS], ["--side-info", *DIRS, *SECONDS], []])
def test_the_order_of_lines_and_of_systems_does_not_matter(run, options):
    sources = options[1:]
    run("train-fusion", *options, DEV_TRIALS, "first.mdl", *DEV_SCORES)
    run("apply-fusion", *sources, "first.mdl", "data/dev_test/pairs", "first.scores", *DEV_SCORES)
    for name in DEV_TRIALS, "scores/a/dev.scores":
        lines = Path(name).read_text().splitlines()
        write_lines(name, random.Random(0).sample(lines, len(lines)))
    run("train-fusion", *options, DEV_TRIALS, "second.mdl", *DEV_SCORES)
    run("apply-fusion", *sources, "second.mdl", "data/dev_test/pairs", "second.scores", *DEV_SCORES[::-1])
    assert Path("first.scores").read_text() == Path("second.scores").read_text()
    trials, llrs = read_scored("first.scores")
    assert np.array_equal(llrs == 0, trials.test_index == trials.tests.index("0-t0"))


def test_unnamed_scores_and_an_empty_list(run):
    run("train-fusion", DEV_TRIALS, "final.mdl", "scores/a/dev.scores")
    assert (
        len(run("apply-fusion", "final.mdl", "data/eval_test/pairs", "-", "scores/a/eval.scores").out.split()) == 1200
    )
    write_lines("empty", [])
    assert run("apply-fusion", "final.mdl", "empty", "-", "scores/a/eval.scores").out == ""


def test_id2person_decides_the_folds(run):
    ids = read_trials(DEV_TRIALS)
    write_map("data/dev_test/id2person", {name: f"p{int(name[0]) % 2}" for name in ids.models + ids.tests})
    assert "Too few speakers" in run("train-fusion", *DIRS, DEV_TRIALS, "final.mdl", *DEV_SCORES).err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["data/dev_test/pairs", "x.mdl", *DEV_SCORES], "labelled in a third column"),
        ([DEV_TRIALS, "x.mdl", "a=scores/a/eval.scores"], "no score for 1200 of 1600 trials"),
        ([DEV_TRIALS, "x.mdl", DEV_SCORES[0], DEV_SCORES[0]], "given twice"),
        (["--method=mlp", "--side-info", DEV_TRIALS, "x.mdl", *DEV_SCORES], "needs --method=linear"),
        (["--prior=1", DEV_TRIALS, "x.mdl", *DEV_SCORES], "--prior"),
        ([DIRS[0], DEV_TRIALS, "x.mdl", *DEV_SCORES], "both --enroll-dir and --test-dir"),
        ([SECONDS[0], "--test-seconds=feats/eval_test.seconds", DEV_TRIALS, "x.mdl", *DEV_SCORES], "lacks 40"),
        ([SECONDS[0], "--test-seconds=data/dev_test/utt2spk", DEV_TRIALS, "x.mdl", *DEV_SCORES], "number of seconds"),
    ],
)
def test_bad_training_input_is_an_error(run, words, message):
    assert message in run.fails("train-fusion", *words)
    assert not os.path.exists("x.mdl")


def test_a_fusion_is_applied_only_to_what_it_was_trained_on(run):
    run("train-fusion", "--side-info", *DIRS, *SECONDS, DEV_TRIALS, "final.mdl", *DEV_SCORES)
    words = ["final.mdl", DEV_TRIALS, "out"]
    assert "fuses a, b, not a" in run.fails("apply-fusion", *DIRS, *SECONDS, *words, DEV_SCORES[0])
    assert "--enroll-dir" in run.fails("apply-fusion", *SECONDS, *words, *DEV_SCORES)
    assert "--enroll-seconds" in run.fails("apply-fusion", *DIRS, *words, *DEV_SCORES)


def test_every_pair_is_tabulated_for_labelled_sets(run):
    run("fuse-pairs", ".", "pairs.tsv", *"abc")
    rows = read_tsv(Path("pairs.tsv"))
    labels = {(row["first"] + row["second"], row["set"], row["condition"]) for row in rows}
    assert labels == set(product(["ab", "ac", "bc"], ["dev", "eval"], ["all", "half"]))
    assert all(2 < float(row["eer"]) < 16 for row in rows)
    os.replace("data/eval_test/pairs", "data/eval_test/trials")
    os.remove("data/eval_test/trials_half")
    run("fuse-pairs", ".", "pairs.tsv", *"abc")
    assert {row["set"] for row in read_tsv(Path("pairs.tsv"))} == {"dev"}


def test_the_step_writes_everything_and_new_eval_lists_retrain_nothing():
    def fuse():
        subprocess.run([STEP, "--side-info", "feats", "--pairs", "true", ".", "final", "a", "b"], check=True)
        return [os.stat(name).st_mtime_ns for name in ("final/final.mdl", "scores/final/dev.scores")]

    times = fuse()
    assert len(read_trials("final/held_out.trials")) == len(read_scored("final/held_out.scores")[0]) == 1600
    assert len(read_scored("scores/final/eval.scores")[0]) == 400 and len(read_tsv(Path("final/pairs.tsv"))) == 4
    write_set("eval", 4, np.random.default_rng(1))
    assert fuse() == times
    assert len(read_scored("scores/final/eval.scores")[0]) == 256


def test_task_lists_choose_the_net_as_the_channels_would(run):
    def fuse(name):
        run("train-fusion", "--method=mlp", *DIRS, DEV_TRIALS, f"{name}.mdl", *DEV_SCORES)
        return run("apply-fusion", *DIRS, f"{name}.mdl", "data/dev_test/pairs", "-", *DEV_SCORES).out

    by_channels = fuse("channels")
    pairs = [line.split() for line in Path("data/dev_test/pairs").read_text().splitlines()]
    for task, parity in ("single", 0), ("cross", 1):
        listed = [f"{model} {test}" for model, test in pairs if (int(model[-1]) + int(test[-1])) % 2 == parity]
        write_lines(f"data/dev_test/trials_{task}", listed)
    for side in "enroll", "test":
        os.remove(f"data/dev_{side}/utt2channel")
        assert fuse(side) == by_channels


@pytest.mark.parametrize("method", ["linear", "mlp"])
def test_distances_fuse_as_their_negatives_do(run, method):
    def fuse(name):
        log = run("train-fusion", f"--method={method}", DEV_TRIALS, name, *DEV_SCORES).err
        run("apply-fusion", name, DEV_TRIALS, f"{name}.scores", *DEV_SCORES)
        return read_scored(f"{name}.scores")[1], log

    expected, log = fuse("similar")
    assert "reversed" not in log
    trials, scores = read_scored("scores/b/dev.scores")
    write_scores("scores/b/dev.scores", trials, -scores)
    llrs, log = fuse("distant")
    assert llrs == pytest.approx(expected, abs=1e-3) and log.count("look reversed") == 1 and "b/dev.scores look" in log
    assert "b/dev.scores look reversed" in run("apply-fusion", "similar", DEV_TRIALS, "-", *DEV_SCORES).err
