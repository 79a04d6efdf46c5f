import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sre.errors import InputError
from sre.io.kaldi_gmm import read_kaldi_gmm
from sre.io.models import load_model
from sre.io.tables import TableWriter, read_table
from sre.models.backends.gmm_ubm import GmmUbm
from sre.models.gmm import training as gmm_training
from sre.models.gmm.diagonal import DiagGmm
from sre.training import ubm as ubm_training


def write(path, recordings, fingerprint="mfcc"):
    with TableWriter(f"ark:{path}", fingerprint) as writer:
        for key, frames in recordings.items():
            writer.write(key, frames)
    return f"ark:{path}"


def assert_same(first, second, tolerance):
    first, second = (load_model(path, DiagGmm).model for path in (first, second))
    for field in ("weights", "means", "variances"):
        np.testing.assert_allclose(getattr(first, field), getattr(second, field), tolerance, tolerance)


@pytest.fixture
def recordings():
    random = np.random.default_rng(0)
    spoken = {f"r{i}": (random.normal(size=(700, 4)) + 2 * random.normal(size=4)).astype("f") for i in range(9)}
    return spoken | {"silent": np.zeros((0, 0), "f")}


@pytest.fixture
def feats(tmp_path, recordings):
    return write(tmp_path / "feats.ark", recordings)


@pytest.fixture
def ubm(run, tmp_path, feats):
    run("train-ubm", "--num-gauss=6", "--frames-per-gauss=500", feats, tmp_path / "ubm")
    return tmp_path / "ubm"


def test_order_pipes_and_threads_do_not_change_the_ubm(run, tmp_path, recordings, ubm):
    write(tmp_path / "reversed.ark", dict(reversed(recordings.items())))
    options = "--num-gauss=6", "--frames-per-gauss=500", "--num-threads=3"
    run("train-ubm", *options, f"ark:cat {tmp_path}/reversed.ark |", tmp_path / "other")
    assert_same(ubm, tmp_path / "other", 0)


@pytest.mark.parametrize("jobs", [2, 12])
def test_passes_spread_over_jobs_give_the_same_ubm(run, tmp_path, feats, ubm, jobs):
    model = tmp_path / "spread"
    accumulators = [tmp_path / f"{job}.acc" for job in range(jobs)]
    run("train-ubm", "--num-gauss=6", "--num-iters=0", feats, model)
    for _ in range(2):
        for job, accumulator in enumerate(accumulators, 1):
            run("acc-ubm-stats", f"--part={job}/{jobs}", "--frames-per-gauss=500", model, feats, accumulator)
        run("est-ubm", model, *accumulators, model)
    assert_same(ubm, model, 1e-4)


@pytest.mark.parametrize("module, survived", [(gmm_training, 5), (ubm_training, 1)])
def test_training_resumes_from_its_last_iteration(run, tmp_path, feats, ubm, monkeypatch, module, survived):
    updates = iter([module.update] * survived)
    words = "--num-gauss=6", "--frames-per-gauss=500", f"--checkpoint={tmp_path}/checkpoint", feats, tmp_path / "again"

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(module, "update", lambda *arguments: next(updates, interrupt)(*arguments))
        assert run.attempt("train-ubm", *words).status
    shutil.copy(tmp_path / "checkpoint", tmp_path / "stale")
    assert "Resuming" in run("train-ubm", *words).err
    assert_same(ubm, tmp_path / "again", 0)
    assert not (tmp_path / "checkpoint").exists()
    assert "afresh" in run("train-ubm", "--num-gauss=2", f"--checkpoint={tmp_path}/stale", feats, ubm).err


def test_bad_accumulators_are_refused(run, tmp_path, feats, ubm):
    accumulator, updated = tmp_path / "acc", tmp_path / "updated"
    run("acc-ubm-stats", ubm, feats, accumulator)
    run("est-ubm", ubm, accumulator, updated)
    assert "another model" in run.fails("est-ubm", updated, accumulator, tmp_path / "out")
    accumulator.write_bytes(accumulator.read_bytes()[:-40])
    assert f"{accumulator} is cut short" in run.fails("est-ubm", ubm, accumulator, tmp_path / "out")
    assert "<ubm-out>" in run.fails("est-ubm", ubm, accumulator)
    assert not (tmp_path / "out").exists()


def test_unusable_training_input_is_an_error(run, tmp_path, recordings, feats):
    out, listing = tmp_path / "out", tmp_path / "utt2spk"
    assert "is empty" in run.fails("train-ubm", write(tmp_path / "none.ark", {}), out)
    for text, message in [("\n", "is empty"), ("silent s\n", "has a frame"), ("r1 s\nlost s\n", "lost")]:
        listing.write_text(text)
        assert message in run.fails("train-ubm", f"--utt2spk={listing}", feats, out)
    for odd in (np.ones((9, 5)), np.ones(4)):
        assert "has shape" in run.fails("train-ubm", write(tmp_path / "odd.ark", recordings | {"odd": odd}), out)
    for option in ("--num-gauss=0", "--num-gauss=99999999", "--num-iters=-1", "--num-threads=0"):
        run.fails("train-ubm", option, feats, out)
    assert not out.exists()


def test_too_many_gaussians_are_lowered_with_a_warning(run, tmp_path, recordings):
    few = write(tmp_path / "few.ark", {"a": recordings["r0"][:100]})
    assert "from 2048 to 5" in run("train-ubm", "--num-gauss=2048", few, tmp_path / "ubm").err


def test_statistics_of_several_tables_and_of_a_part(run, tmp_path, recordings, feats, ubm):
    fast, again, exact = (f"ark:{tmp_path / name}" for name in ("fast", "again", "exact"))
    run("compute-stats", ubm, feats, fast, feats, again)
    run("compute-stats", "--exact", "--part=2/3", ubm, feats, exact)
    statistics = dict(read_table(again))
    assert {key: round(value[:, 0].sum()) for key, value in statistics.items()} == {
        key: len(frames) for key, frames in recordings.items()
    }
    assert statistics["silent"].shape == (6, 5) and not statistics["silent"].any()
    assert [key for key, _ in read_table(exact)] == ["r1", "r4", "r7"]
    assert all(0 < np.abs(value - statistics[key]).max() < 5 for key, value in read_table(exact))


def test_another_front_end_of_the_same_dimension_is_refused(run, tmp_path, recordings, ubm):
    other, out = write(tmp_path / "plp.ark", recordings, "plp"), tmp_path / "out"
    assert "another front end" in run.fails("compute-stats", ubm, other, f"ark:{out}")
    assert "another front end" in run.fails("acc-ubm-stats", ubm, other, out)
    run("train-ubm", "--num-gauss=2", other, tmp_path / "plp")
    assert "different front ends" in run.fails("pool-ubms", ubm, tmp_path / "plp", out)
    assert not out.exists()


def test_pools_and_back_ends_keep_the_front_end(run, tmp_path, ubm):
    run("pool-ubms", ubm, ubm, tmp_path / "pool")
    run("make-gmm-backend", "--relevance=4", "--exact", tmp_path / "pool", tmp_path / "backend")
    stored = load_model(tmp_path / "backend", GmmUbm)
    assert (stored.built_on, stored.model.relevance, stored.model.top_n) == ("mfcc", 4, 20)
    assert stored.model.ubm.num_gauss == 12 and stored.model.ubm.exact
    assert "positive" in run.fails("make-gmm-backend", "--relevance=0", ubm, tmp_path / "bad")


@pytest.mark.parametrize("binary", ["true", "false"])
def test_kaldi_files_round_trip(run, tmp_path, feats, ubm, binary):
    run("export-ubm", f"--binary={binary}", ubm, tmp_path / "dubm")
    run("import-ubm", f"--feats={feats}", f"cat {tmp_path}/dubm |", tmp_path / "back")
    assert_same(ubm, tmp_path / "back", 1e-6)
    assert load_model(tmp_path / "back", DiagGmm).built_on == "mfcc"


def test_a_kaldi_text_file_is_read_as_kaldi_reads_it(tmp_path):
    fields = "<WEIGHTS>  [ 0.25 0.75 ]\n<MEANS_INVVARS>  [\n  0 2 \n  -4 1 ]\n<INV_VARS>  [\n  1 2 \n  4 0.5 ]\n"
    (tmp_path / "dubm").write_text(f"<DiagGMM> \n{fields}</DiagGMM>\n")
    weights, means, variances = (array.tolist() for array in read_kaldi_gmm(tmp_path / "dubm"))
    assert (weights, means, variances) == ([0.25, 0.75], [[0, 1], [-1, 2]], [[1, 0.5], [0.25, 2]])


@pytest.mark.parametrize("binary", ["true", "false"])
def test_a_cut_or_altered_kaldi_file_gives_a_clean_error(run, tmp_path, ubm, binary):
    path = tmp_path / "dubm"
    run("export-ubm", f"--binary={binary}", ubm, path)
    whole = path.read_bytes().rstrip()

    @given(st.integers(0, len(whole) - 1), st.binary(min_size=1, max_size=1))
    def check(position, byte):
        path.write_bytes(whole[:position])
        with pytest.raises(InputError, match="dubm"):
            read_kaldi_gmm(path)
        path.write_bytes(whole[:position] + byte + whole[position + 1 :])
        assert run.attempt("import-ubm", path, tmp_path / "out").status in (0, 1)

    check()


@pytest.mark.skipif(not shutil.which("gmm-global-copy"), reason="needs Kaldi")
@pytest.mark.parametrize("ours, theirs", [("true", "false"), ("false", "true")])
def test_kaldi_reads_our_files_and_we_read_its(run, tmp_path, recordings, ubm, ours, theirs):
    dubm, copy, one = tmp_path / "dubm", tmp_path / "copy", write(tmp_path / "one.ark", {"a": recordings["r0"]})
    run("export-ubm", f"--binary={ours}", ubm, dubm)
    subprocess.run(["gmm-global-copy", f"--binary={theirs}", dubm, copy], check=True)
    run("import-ubm", copy, tmp_path / "back")
    assert_same(ubm, tmp_path / "back", 1e-5)
    [(_, expected)] = read_table(f"ark:gmm-global-get-frame-likes {dubm} {one} ark:- |")
    gmm = DiagGmm(*read_kaldi_gmm(copy), exact=True)
    np.testing.assert_allclose(gmm.log_likelihoods(recordings["r0"]), expected, atol=1e-4)


def test_factors_straight_from_features_equal_those_from_stored_statistics(run, tmp_path, feats, ubm):
    stats, extractor = f"ark:{tmp_path}/stats.ark", tmp_path / "extractor"
    run("compute-stats", ubm, feats, stats)
    run("train-ivector-extractor", "--rank=3", stats, extractor)
    run("extract-vectors", extractor, stats, f"ark:{tmp_path}/stored.ark")
    run("extract-vectors", f"--ubm={ubm}", extractor, feats, f"ark:{tmp_path}/direct.ark")
    for suffix in ("ark", "ark.fingerprint"):
        assert (tmp_path / f"direct.{suffix}").read_bytes() == (tmp_path / f"stored.{suffix}").read_bytes()

    run("train-ubm", "--num-gauss=6", "--num-iters=0", feats, tmp_path / "other")
    error = run.fails("extract-vectors", f"--ubm={tmp_path}/other", extractor, feats, f"ark:{tmp_path}/wrong.ark")
    assert f"{extractor} was not trained on the output of {tmp_path}/other" in error
