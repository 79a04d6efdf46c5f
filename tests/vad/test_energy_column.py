"""Kaldi's detector on features with and without an energy."""

import kaldi_native_fbank
import numpy as np
import pytest
import soundfile

from sre.corpora.voices import draw_voice, speak
from sre.io.tables import TableWriter, read_table
from sre.vad.energy import kaldi_flags


@pytest.fixture(scope="module")
def samples():
    """Two seconds of speech, then two of faint noise."""
    rng = np.random.default_rng(0)
    speech = speak(draw_voice("m", rng, rng), 2, rng)[:16000]
    return np.append(2000 * speech / speech.std(), np.zeros(16000)) + rng.normal(0, 10, len(speech) + 16000)


@pytest.fixture(autouse=True)
def audio(samples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("a.wav", samples / 32768, 8000)
    (tmp_path / "wav.scp").write_text("a a.wav\n")


def compute(run, recipe):
    kind, *options = recipe.split()
    run(f"compute-{kind}", "--sample-frequency=8000", *options, "scp:wav.scp", "ark:feats")


def compute_filter_bank(samples, use_energy=False, use_log=True):
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.samp_freq, options.frame_opts.dither = 8000, 0
    options.use_energy, options.use_log_fbank = use_energy, use_log
    bank = kaldi_native_fbank.OnlineFbank(options)
    bank.accept_waveform(8000, samples.tolist())
    with TableWriter("ark:feats") as writer:
        writer.write("a", np.array([bank.get_frame(frame) for frame in range(bank.num_frames_ready)]))


def check_kaldis_decisions(run, threshold=5):
    outcome = run("compute-vad-from-feats", f"--vad-energy-threshold={threshold}", "ark:feats", "ark:vad")
    feats, flags = (dict(read_table(f"ark:{name}"))["a"] for name in ("feats", "vad"))
    assert np.array_equal(flags, kaldi_flags(feats[:, 0], threshold, 0.5, 0, 0.6))
    return flags, outcome.err


@pytest.mark.parametrize("recipe", ["mfcc", "plp", "lpcc", "mfcc --delta-order=2", "mfcc --cepstral-lifter=0"])
def test_an_energy_finds_the_speech(run, recipe):
    compute(run, recipe)
    flags, log = check_kaldis_decisions(run)
    assert flags[:200].mean() > 0.5 and not flags[205:].any() and "WARNING" not in log


def test_c0_keeps_kaldis_decisions_with_a_warning_if_all_passes(run):
    compute(run, "mfcc --use-energy=false")
    assert "--use-energy=true" in check_kaldis_decisions(run)[1]
    flags, log = check_kaldis_decisions(run, threshold=35)
    assert flags.any() and not flags[205:].any() and "WARNING" not in log


@pytest.mark.parametrize("feats", ["ark:feats", "ark:cat feats |"])
@pytest.mark.parametrize(
    "recipe",
    [
        "mfcc --drop-c0",
        "mfcc --drop-c0 --sample-frequency=16000 --allow-upsample",
        "plp --drop-c0",
        "mfcc --htk-compat",
        "mfcc --htk-compat --use-energy=false --delta-order=2",
        "mfcc --normalise-energy",
        "mfcc --normalisation=mean",
        "mfcc --normalisation=mean-variance --cmn-window=300",
        "mfcc --warp-window=301",
    ],
)
def test_other_first_columns_are_refused(run, tmp_path, recipe, feats):
    compute(run, recipe)
    assert "not the log energy" in run.fails("compute-vad-from-feats", feats, "ark:vad")
    assert not (tmp_path / "vad").exists()


def test_a_filter_bank_needs_an_energy_before_it(run, samples):
    for use_log, sign in (True, "filter bank"), (False, "too large"):
        compute_filter_bank(samples, use_log=use_log)
        assert sign in run.fails("compute-vad-from-feats", "ark:feats", "ark:vad")
    compute_filter_bank(samples, use_energy=True)
    assert not check_kaldis_decisions(run)[0][205:].any()


def test_a_low_threshold_serves_a_normalised_energy(run):
    compute(run, "mfcc --normalisation=mean")
    assert not check_kaldis_decisions(run, threshold=0)[0][205:].any()


def test_digital_silence_is_no_sign_of_a_missing_energy(run, samples):
    soundfile.write("a.wav", np.append(samples, np.zeros(8000)) / 32768, 8000)
    for energy in "true", "false":
        compute(run, f"mfcc --dither=0 --use-energy={energy}")
        assert not check_kaldis_decisions(run)[0][-90:].any()
