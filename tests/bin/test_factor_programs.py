"""JFA and i-vector training through the programs and the steps."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from sre.io.lists import write_map
from sre.io.models import load_model
from sre.io.tables import TableWriter
from sre.models.factors.ivector import IvectorExtractor
from sre.models.factors.jfa import Jfa
from sre.models.factors.training import FactorTraining

STEPS = Path(__file__).parents[2] / "steps"
C, F = 8, 4
QUICK = ["--num-iters=1", "--num-start-iters=1"]


def write_stats(name, stats, fingerprint="ubm"):
    with TableWriter(f"ark,scp:{name}.ark,{name}.scp", fingerprint) as writer:
        for key, matrix in stats.items():
            writer.write(key, matrix)


def write_list(name, keys):
    Path(name).mkdir(exist_ok=True)
    write_map(f"{name}/utt2spk", {key: key.split("-")[0] for key in keys})


@pytest.fixture
def stats(tmp_path, monkeypatch):
    """Twelve speakers with four recordings each, in stats.scp; the lists all, tel, mic and empty."""
    (tmp_path / "a b").mkdir()
    monkeypatch.chdir(tmp_path / "a b")
    rng = np.random.default_rng(0)
    table = {}
    for speaker, voice in enumerate(rng.normal(0, 0.4, (12, C, F))):
        for session in range(4):
            counts = 300 * rng.dirichlet(np.full(C, 2.0))[:, None]
            firsts = counts * (voice + rng.normal(0, 0.2, (C, F))) + np.sqrt(counts) * rng.standard_normal((C, F))
            table[f"s{speaker}-{session}"] = np.hstack([counts, firsts]).astype(np.float32)
    write_stats("stats", table)
    write_list("all", table)
    write_list("tel", [key for key in table if key[-1] in "012"])
    write_list("mic", [key for key in table if key[-1] == "3"])
    write_list("empty", [])
    return table


def matrices(path):
    model = load_model(path, Jfa, IvectorExtractor).model
    return [value for value in vars(model).values() if value is not None]


def assert_same_model(first, second):
    for one, other in zip(matrices(first), matrices(second), strict=True):
        np.testing.assert_allclose(one, other, atol=2e-4)


def spread(run, jobs, model):
    accumulators = [f"{job}.acc" for job in range(1, jobs + 1)]
    while not os.path.exists(model):
        for job, accumulator in enumerate(accumulators, 1):
            run("acc-factor-stats", f"--part={job}/{jobs}", "state", "scp:stats.scp", accumulator)
        run("est-factors", "state", "state", model, *accumulators)


@pytest.mark.parametrize(
    ("options", "lists"),
    [
        (["--rank-v=4", "--diagonal=trained"], ["tel/utt2spk:3", "empty/utt2spk:9", "mic/utt2spk:2"]),
        (["--rank-v=0", "--diagonal=fixed"], ["all/utt2spk:3"]),
        (["--rank-v=0", "--diagonal=fixed"], []),
    ],
)
def test_jobs_and_table_order_do_not_change_the_jfa(run, stats, options, lists):
    write_stats("reversed", dict(reversed(stats.items())))
    run("train-jfa", *options, "ark:reversed.ark", "all/utt2spk", "one.mdl", *lists)
    run("init-jfa", *options, "scp:stats.scp", "all/utt2spk", "state", *lists)
    spread(run, 3, "jobs.mdl")
    assert_same_model("one.mdl", "jobs.mdl")
    assert load_model("jobs.mdl", Jfa).built_on == load_model("one.mdl", Jfa).built_on == "ubm"


def test_more_jobs_than_recordings(run, stats):
    write_list("few", list(stats)[::12])
    options = ["--rank=2", "--utt2spk=few/utt2spk", *QUICK]
    run("train-ivector-extractor", *options, "ark:cat stats.ark |", "one.mdl")
    run("init-ivector-extractor", *options, "scp:stats.scp", "state")
    spread(run, 6, "jobs.mdl")
    assert_same_model("one.mdl", "jobs.mdl")


def test_impossible_ranks_are_lowered_and_logged(run, stats):
    write_list("five", list(stats)[:20])
    log = run("train-jfa", "--rank-v=50", "scp:stats.scp", "five/utt2spk", "jfa.mdl", "five/utt2spk:50").err
    assert "from 50 to 5," in log and "from 50 to 15," in log
    assert [matrix.shape[2] for matrix in matrices("jfa.mdl")] == [5, 15]
    assert f"from 200 to {C * F}," in run("train-ivector-extractor", "scp:stats.scp", "t.mdl").err


def test_recordings_without_speech_are_skipped(run, stats):
    write_stats("more", stats | dict.fromkeys(["s1-9", "mute-0"], np.zeros((C, F + 1), np.float32)))
    write_list("more", [*stats, "s1-9", "mute-0"])
    log = run("train-jfa", "--rank-v=4", "scp:more.scp", "more/utt2spk", "more.mdl", "more/utt2spk:3").err
    run("train-jfa", "--rank-v=4", "scp:stats.scp", "all/utt2spk", "jfa.mdl", "all/utt2spk:3")
    assert "Skipping 2 of 50" in log
    assert_same_model("more.mdl", "jfa.mdl")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("scp:stats.scp empty/utt2spk jfa.mdl", "no recording with speech"),
        ("scp:stats.scp empty/utt2spk jfa.mdl all/utt2spk:3", "empty/utt2spk lists no recording"),
        ("scp:stats.scp extra/utt2spk jfa.mdl", "lacks 1 of the keys needed: x-0"),
        ("scp:stats.scp all/utt2spk jfa.mdl tel/utt2spk", "not a list and a rank"),
        ("scp:stats.scp all/utt2spk jfa.mdl renamed:3", "make the lists agree"),
        ("scp:features.scp all/utt2spk jfa.mdl", "s0-0 is not a matrix of counts"),
        ("scp:mixed.scp all/utt2spk jfa.mdl", "s3-0 has shape"),
        ("--rank-v=0 scp:stats.scp all/utt2spk jfa.mdl", "neither V nor D"),
        ("--relevance=0 scp:stats.scp all/utt2spk jfa.mdl", "--relevance"),
        ("--num-iters=0 scp:stats.scp all/utt2spk jfa.mdl", "--num-iters"),
    ],
)
def test_bad_input_is_an_error(run, stats, words, message):
    write_list("extra", [*stats, "x-0"])
    write_map("renamed", {"s0-0": "other"})
    write_stats("features", {key: -matrix for key, matrix in stats.items()})
    write_stats("mixed", stats | {"s3-0": stats["s3-0"][1:]})
    assert message in run.fails("train-jfa", *words.split())
    assert not os.path.exists("jfa.mdl")


def test_wrong_missing_or_half_written_accumulators_are_errors(run, stats):
    run("init-ivector-extractor", "--rank=3", "scp:stats.scp", "state")
    for job in 1, 2:
        run("acc-factor-stats", f"--part={job}/2", "state", "scp:stats.scp", f"{job}.acc")
    Path("cut.acc").write_bytes(Path("2.acc").read_bytes()[:-40])
    assert "cut short" in run.fails("est-factors", "state", "next", "t.mdl", "1.acc", "cut.acc")
    assert "exactly once" in run.fails("est-factors", "state", "next", "t.mdl", "1.acc")
    assert "exactly once" in run.fails("est-factors", "state", "next", "t.mdl", "1.acc", "1.acc")
    run("est-factors", "state", "next", "t.mdl", "2.acc", "1.acc")
    assert "another pass" in run.fails("est-factors", "next", "next", "t.mdl", "1.acc", "2.acc")
    write_stats("other", stats, "another ubm")
    assert "another front end or model" in run.fails("acc-factor-stats", "next", "scp:other.scp", "1.acc")


def test_an_interrupted_training_resumes_from_its_last_pass(run, stats, monkeypatch):
    words = ["--rank-v=4", "--checkpoint=state", "scp:stats.scp", "all/utt2spk"]
    run("train-jfa", *words, "whole.mdl", "all/utt2spk:3")
    update = FactorTraining.update

    def interrupted(training, sums):
        if training.passes_done == 7:
            raise KeyboardInterrupt
        return update(training, sums)

    with monkeypatch.context() as patch:
        patch.setattr(FactorTraining, "update", interrupted)
        assert run.attempt("train-jfa", *words, "resumed.mdl", "all/utt2spk:3").status
    assert "other lists or options" in run.fails("train-jfa", *words, "resumed.mdl", "tel/utt2spk:3")
    log = run("train-jfa", *words, "resumed.mdl", "all/utt2spk:3").err
    assert "Pass 8 of" in log and "Pass 7 of" not in log
    assert Path("resumed.mdl").read_bytes() == Path("whole.mdl").read_bytes()
    assert not os.path.exists("state")


def step(name, *words, succeeds=True):
    done = subprocess.run([STEPS / name, *words], capture_output=True, text=True)
    assert (done.returncode == 0) == succeeds, done.stderr
    return done.stderr


def test_the_jfa_step_trains_once_and_again_after_a_change(run, stats):
    words = ["--rank-v", "50", "stats.scp", "all", "exp", "tel:3", "empty:3"]
    assert "from 50 to 12" in step("train_jfa.sh", *words)
    run("train-jfa", "--rank-v=50", "scp:stats.scp", "all/utt2spk", "jfa.mdl", "tel/utt2spk:3")
    assert_same_model("exp/final.mdl", "jfa.mdl")
    assert "up to date" in step("train_jfa.sh", *words)
    write_list("empty", ["s0-3", "s1-3"])
    step("train_jfa.sh", *words)
    assert matrices("exp/final.mdl")[1].shape[2] == 5


def test_the_spread_step_resumes_after_a_killed_job_and_cleans_up(run, stats):
    Path("killer").write_text('#!/bin/bash\n[[ $* != *est.2.log* ]] || kill -9 $$\nexec run.pl "$@"\n')
    Path("killer").chmod(0o755)
    words = ["--nj", "2", "--min-recordings-per-job", "1", "--rank", "3", *QUICK, "stats.scp", "all", "exp"]
    step("train_ivector_extractor.sh", "--cmd", "./killer", *words, succeeds=False)
    step("train_ivector_extractor.sh", *words)
    run("train-ivector-extractor", "--rank=3", *QUICK, "scp:stats.scp", "t.mdl")
    assert_same_model("exp/final.mdl", "t.mdl")
    assert sorted(log.name for log in Path("exp/log").glob("est.*")) == ["est.1.log", "est.2.log"]
    assert sorted(os.listdir("exp")) == [".trained", "final.mdl", "log"]
