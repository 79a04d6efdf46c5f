from dataclasses import replace

import kaldi_native_fbank
import numpy as np
import pytest
import scipy.fft
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sre.features.cepstra import CepstralOptions, CepstraRequest, compute_cepstra, compute_together
from sre.features.filter_bank import FilterOptions, filter_bank
from sre.features.framing import FrameOptions, frame_blocks

HTK_FRAMES = FrameOptions(8000, dither=0, remove_dc_offset=False, window_type="hamming")


def literal_frames(samples):
    frames = np.array([samples[start : start + 200] for start in range(0, len(samples) - 199, 80)], float)
    return frames, (frames - 0.97 * np.hstack([frames[:, :1], frames[:, :-1]])) * np.hamming(200)


def literal_filters(spectra, low=300, high=3400, count=24):
    edges = np.linspace(1127 * np.log(1 + low / 700), 1127 * np.log(1 + high / 700), count + 2)
    mels = 1127 * np.log(1 + np.arange(129) * 8000 / 256 / 700)
    outputs = np.array([spectra @ np.interp(mels, edges[k : k + 3], [0, 1, 0]) for k in range(count)]).T
    return np.maximum(outputs, 1), 700 * (np.exp(edges[1:-1] / 1127) - 1)


def all_pole_cepstrum(lags, count):
    """By a dense solution and the FFT, so that neither recursion is shared with the code under test."""
    predictor = np.linalg.solve(scipy.linalg.toeplitz(lags[:-1]), -lags[1:])
    cepstrum = np.fft.irfft(-2 * np.log(np.abs(np.fft.rfft([1, *predictor], 1 << 14))))
    return cepstrum[1:count]


def lifter(count):
    return 1 + 11 * np.sin(np.pi * np.arange(1, count) / 22)


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize(
    ("framing", "cepstra"),
    [
        ({}, {}),
        ({"snip_edges": False, "window_type": "hamming"}, {"num_ceps": 20, "use_energy": False}),
        ({"window_type": "blackman", "remove_dc_offset": False}, {"raw_energy": False, "energy_floor": 1e6}),
        ({"window_type": "hanning"}, {"htk_compat": True, "use_energy": False, "cepstral_lifter": 0}),
        ({"window_type": "sine"}, {"htk_compat": True}),
        ({"window_type": "rectangular", "round_to_power_of_two": False}, {}),
    ],
)
def test_mfcc_matches_kaldi_native_fbank(speech, rate, framing, cepstra):
    samples = speech(rate=rate)
    theirs = kaldi_native_fbank.MfccOptions()
    for name, value in {"samp_freq": rate, "dither": 0, **framing}.items():
        setattr(theirs.frame_opts, name, value)
    for name, value in cepstra.items():
        setattr(theirs, name, value)
    oracle = kaldi_native_fbank.OnlineMfcc(theirs)
    oracle.accept_waveform(rate, samples.tolist())
    oracle.input_finished()
    expected = [oracle.get_frame(t) for t in range(oracle.num_frames_ready)]
    options = CepstralOptions(FrameOptions(rate, dither=0, **framing), **cepstra)
    assert_allclose(compute_cepstra(samples, "mfcc", options), expected, atol=1e-2)


@pytest.mark.parametrize("kind", ["mfcc", "plp"])
@pytest.mark.parametrize(
    "options",
    [
        "",
        "--frame-length=20 --low-freq=200 --high-freq=-300 --snip-edges=false --use-energy=false --num-ceps=9",
        "--htk-compat --use-energy=false --subtract-mean --cepstral-lifter=10 --num-mel-bins=30",
        "--vtln-warp=0.9 --raw-energy=false --preemphasis-coefficient=0 --round-to-power-of-two=false",
        "--vtln-warp=1.15 --vtln-high=7000 --frame-length=10 --frame-shift=32.5 --snip-edges=false",
    ],
)
def test_programs_match_kaldis(kaldi, ours, recordings, speech, kind, options):
    data = recordings({"a": speech(rate=16000), "b": speech(1, 0.031, 16000)}, 16000)
    words = ["--dither=0", *options.split(), f"scp:{data}/wav.scp"]
    if kind == "plp" and options:
        words[:0] = ["--lpc-order=14", "--compress-factor=0.3", "--cepstral-scale=10"]
    expected, found = kaldi(f"compute-{kind}-feats", *words), ours(f"compute-{kind}", *words)
    assert list(found) == list(expected)
    for key in expected:
        assert_allclose(found[key], expected[key], atol=1e-2)


def test_htk_mfcc_follows_the_equations(speech):
    samples = speech(seconds=0.6)
    outputs, _ = literal_filters(np.abs(np.fft.rfft(literal_frames(samples)[1], 256)))
    cosines = np.sqrt(2 / 24) * np.cos(np.pi * np.outer(np.arange(24) + 0.5, np.arange(17)) / 24)
    cepstra = np.log(outputs) @ cosines
    filters = FilterOptions(24, 300, 3400, use_power=False, filter_floor=1)
    options = CepstralOptions(HTK_FRAMES, filters, 17, use_energy=False, htk_compat=True)
    expected = np.hstack([cepstra[:, 1:] * lifter(17), cepstra[:, :1]])
    assert_allclose(compute_cepstra(samples, "mfcc", options), expected, atol=1e-3)


def test_root_mfcc_divides_by_the_mean_of_the_speech_frames(speech):
    samples = speech(seconds=3)
    outputs, _ = literal_filters(np.abs(np.fft.rfft(literal_frames(samples)[1], 256)) ** 2)
    loud = outputs[:, 5] > np.median(outputs[:, 5])
    filters = FilterOptions(24, 300, 3400, filter_floor=1)
    options = CepstralOptions(HTK_FRAMES, filters, use_energy=False, cepstral_lifter=0, filter_root=0.15)
    for flags, reference in (loud, outputs[loud]), (None, outputs), (loud & False, outputs):
        expected = scipy.fft.dct((outputs / reference.mean(axis=0)) ** 0.15, norm="ortho")[:, :13]
        assert_allclose(compute_cepstra(samples, "mfcc", options, flags), expected, atol=1e-4)
    for size in 0, 100, 900:
        assert np.isfinite(compute_cepstra(np.zeros(size), "mfcc", options)).all()


def test_htk_plp_follows_the_equations(speech):
    samples = np.concatenate([speech(seconds=1.5), np.zeros(400)])
    raw, windowed = literal_frames(samples)
    outputs, centres = literal_filters(np.abs(np.fft.rfft(windowed, 256)) ** 2)
    q = centres**2
    loudness = (outputs * (q / (q + 1.6e5)) ** 2 * (q + 1.44e6) / (q + 9.61e6)) ** 0.33
    lags = np.fft.irfft(np.pad(loudness, [(0, 0), (1, 1)], "edge"))[:, :13]
    energy = np.log(np.maximum((raw**2).sum(axis=1), 1e-9))
    energy = 1 - 0.1 * (energy.max() - np.maximum(energy, energy.max() - np.log(1e5)))
    expected = np.column_stack([[all_pole_cepstrum(row, 13) * lifter(13) for row in lags], energy])
    filters = FilterOptions(24, 300, 3400, filter_floor=1)
    options = CepstralOptions(HTK_FRAMES, filters, normalise_energy=True, htk_compat=True, compress_factor=0.33)
    assert_allclose(compute_cepstra(samples, "plp", options), expected, atol=1e-3)


@pytest.mark.parametrize(("order", "count"), [(18, 19), (8, 20), (12, 5)])
def test_lpcc_is_the_cepstrum_of_the_all_pole_model(speech, order, count):
    samples = speech(seconds=1.5)
    lags = [np.correlate(frame, frame, "full")[199 : 200 + order] for frame in literal_frames(samples)[1]]
    options = CepstralOptions(HTK_FRAMES, num_ceps=count, drop_c0=True, cepstral_lifter=0, lpc_order=order)
    expected = [all_pole_cepstrum(row, count) for row in lags]
    assert_allclose(compute_cepstra(samples, "lpcc", options), expected, atol=1e-3)


def test_linear_filters_are_evenly_spaced_in_hertz():
    bank = filter_bank(FilterOptions(7, 0, 4000, "linear"), HTK_FRAMES)
    assert_allclose(bank.centres, np.arange(500, 4000, 500))
    assert_allclose(bank.weights[16:113].sum(axis=1), 1, atol=1e-6)


def test_dither_depends_on_the_samples_alone_and_has_the_stated_power():
    options = CepstralOptions(FrameOptions(8000, dither=3))
    silence = np.zeros(40000, np.float32)
    first, longer = compute_cepstra(silence, "mfcc", options), compute_cepstra(np.zeros(40001), "mfcc", options)
    assert_array_equal(first, compute_cepstra(silence, "mfcc", options))
    assert not np.allclose(first, longer)
    assert np.exp(first[:, 0]).mean() == pytest.approx(9 * 199, rel=0.03)


@pytest.mark.parametrize("analysis", ["mfcc", "plp", "lpcc"])
@pytest.mark.parametrize("snip_edges", [True, False])
def test_degenerate_signals_give_finite_features(analysis, snip_edges):
    framing = FrameOptions(8000, dither=0, snip_edges=snip_edges, remove_dc_offset=False)
    options = CepstralOptions(framing, normalise_energy=True, lpc_order=18)
    tone = 32767 * np.sin(0.3 * np.arange(900))
    for samples in [np.zeros(900), np.full(900, 32767), tone, np.sign(tone) * 32767, tone[:199], tone[:41], tone[:0]]:
        cepstra = compute_cepstra(samples, analysis, options)
        assert cepstra.shape == (framing.count(len(samples)), 13)
        assert np.isfinite(cepstra).all()


def test_cepstra_computed_together_equal_those_computed_alone(speech):
    samples, plain = speech(seconds=5), CepstralOptions(HTK_FRAMES)
    requests = [
        CepstraRequest("mfcc", replace(plain, filter_root=0.2), np.arange(HTK_FRAMES.count(len(samples))) % 3 > 0),
        CepstraRequest("plp", plain),
        CepstraRequest("mfcc", plain),
        CepstraRequest("lpcc", plain),
        CepstraRequest("mfcc", replace(plain, filters=FilterOptions(30, use_power=False))),
        CepstraRequest("mfcc", replace(plain, raw_energy=False)),
        CepstraRequest("lpcc", CepstralOptions(FrameOptions(8000, 30, 20), lpc_order=18)),
    ]
    for request, found in zip(requests, compute_together(samples, requests), strict=True):
        assert_array_equal(found, compute_cepstra(samples, *request))


@given(st.integers(2, 90), st.integers(1, 120), st.integers(0, 900), st.booleans())
def test_frames_follow_the_equations_at_any_length_and_shift(monkeypatch, length, shift, size, remove_dc):
    monkeypatch.setattr("sre.features.framing.BLOCK_SAMPLES", 1)
    samples = np.random.default_rng(size).standard_normal(size, "f4") + 3
    options = FrameOptions(1000, length + 0.5, shift + 0.5, 0, remove_dc, window_type="hamming")
    cut = np.array([samples[start : start + length] for start in range(0, size - length + 1, shift)], float)
    done = 0
    for numbers, frames, energies in frame_blocks(samples, options, raw_energy=True):
        raw = cut[numbers] - remove_dc * cut[numbers].mean(axis=1, keepdims=True)
        shaped = (raw - 0.97 * np.hstack([raw[:, :1], raw[:, :-1]])) * np.hamming(length)
        frames = np.vstack(frames.swapaxes(1, 2))[: len(raw)]
        assert_allclose(frames, np.pad(shaped, ((0, 0), (0, options.fft_size - length))), atol=1e-5)
        assert_allclose(energies, (raw**2).sum(axis=1), rtol=1e-4, atol=1e-5)
        done += len(raw)
    assert done == len(cut)
