from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file
from sounds import OTHER_SOUNDS, RATE, demo_voice, hum, pause, sines

from sre.errors import InputError
from sre.io.audio import read_audio
from sre.vad import cues, gate_network
from sre.vad.cues import STEP, speech_cues
from sre.vad.gate import gate
from sre.vad.hum import without_hum
from sre.vad.odd_stretches import LENGTHS, RIDGE, least_alike, odd_steps
from sre.vad.stereo import speakers_channel

ASTERISK = Path("/usr/share/asterisk")
every_sound = pytest.mark.parametrize("sound", OTHER_SOUNDS.values(), ids=OTHER_SOUNDS)


def real(path):
    if not (ASTERISK / path).exists():
        pytest.skip("needs Debian's Asterisk sounds")
    return read_audio(ASTERISK / path, RATE).samples[0]


def french():
    """A speaker and a language that the classifier's training left out."""
    return real("sounds/fr_CA_f_June/demo-congrats.wav")[: 20 * RATE]


@every_sound
@pytest.mark.parametrize("level", [30, 8000])
def test_other_sounds_alone_do_not_pass(sound, level):
    assert not gate(np.round(level * np.tile(sound, 2))).passed.any()


@pytest.mark.parametrize("channel", ["landline", "cellular", "mic"])
@pytest.mark.parametrize("gain", [1e-4, 0.03, 1, 8])
def test_speech_passes_at_any_level(channel, gain):
    speech = demo_voice(3, channel=channel)
    heard = gate(gain * speech)
    assert heard.passed.mean() > 0.93 and heard.is_demo_voice and not heard.has_backing
    np.testing.assert_allclose(heard.samples, gate(speech).samples, rtol=1e-3, atol=0.1)


def test_real_speech_passes_and_is_no_demo_voice():
    heard = gate(french())
    assert heard.passed.mean() > 0.93 and not heard.is_demo_voice and not heard.has_backing


@every_sound
@pytest.mark.parametrize("gain", [0.3, 1, 10])
def test_a_sound_amid_speech_is_cut_out(sound, gain):
    speech, middle = demo_voice(4, 12), 150
    sound = np.pad(sound, (0, -len(sound) % STEP))
    passed = gate(np.insert(speech, middle * STEP, gain * speech.std() * sound)).passed
    inside = np.s_[middle : middle + len(sound) // STEP]
    assert passed[inside][sound.reshape(-1, STEP).any(axis=1)].sum() <= 1
    assert np.delete(passed, inside).mean() > 0.9


def test_hold_music_is_cut_out_and_noticed_beneath_speech():
    speech, music = french(), real("moh/reno_project-system.wav")[30 * RATE : 50 * RATE]
    music = music * speech.std() / music.std()
    passed = gate(np.r_[music[: 100 * STEP], speech]).passed
    assert not passed[:99].any() and passed[100:].mean() > 0.9
    assert gate(speech + 0.3 * music).has_backing


def test_speech_beneath_a_tone_is_left_out_where_there_is_other_speech():
    speech = french()
    speech[100 * STEP : 150 * STEP] += 0.7 * speech.std() * sines(2, 440, 480)
    passed = gate(speech).passed
    assert passed[100:150].sum() <= 2 and passed.mean() > 0.7


@pytest.mark.parametrize(("hertz", "harmonics", "drift"), [(50, 1, 0), (60, 8, 0.02), (49.7, 70, 0), (1000, 1, 0)])
@pytest.mark.parametrize("seconds", [4, 25])
def test_hum_20_db_above_speech_ends_20_db_below_it(hertz, harmonics, drift, seconds):
    speech = demo_voice(2, seconds)
    humming = (speech + 10 * speech.std() * hum(len(speech), hertz, harmonics, drift)).astype(np.float32)
    assert (without_hum(humming) - speech).std() < 0.1 * speech.std()
    assert gate(humming).passed.mean() > 0.9


@given(st.integers(0, 1000))
def test_speech_without_hum_keeps_every_sample(seed):
    speech = demo_voice(seed, 3)
    assert without_hum(speech) is speech


@pytest.mark.filterwarnings("error")
@given(st.integers(0, 3 * RATE), st.booleans())
def test_any_length_maps_back_to_the_recording(length, is_silent):
    samples = demo_voice(1, 3)[:length] * (not is_silent)
    heard = gate(samples, samples)
    assert len(heard.other) == len(heard.samples)
    flags = heard.in_recording(np.ones(len(heard.samples) // 80, bool))
    assert len(flags) == length // 80 and flags.sum() == len(heard.samples) // 80


def test_cues_do_not_depend_on_their_blocks(monkeypatch):
    speech = demo_voice(0, 9.99)
    whole = speech_cues(speech)
    monkeypatch.setattr(cues, "BLOCK_STEPS", 37)
    np.testing.assert_allclose(speech_cues(speech), whole, atol=1e-3)


def test_the_cues_of_the_partials_equal_their_literal_form():
    speech = demo_voice(0, 0.8)
    padded = np.pad(speech.astype(float), 96, "symmetric")
    frames = np.array([padded[start : start + 512] for start in range(0, len(speech), STEP)])
    powers = np.abs(np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * np.hanning(512))) ** 2
    roots, fine = (powers + 1e-7 * powers.mean(axis=1, keepdims=True)) ** 0.25, np.zeros_like(powers)
    for k in range(4, cues.BINS):
        fine[:, k] = roots[:, k] / (roots[:, k - 4 : k + 5].sum(axis=1) - roots[:, k]) - 1 / 8
    bands = np.split(fine, cues.FINE_EDGES, axis=1)[1:-1]
    strength = np.sqrt([np.mean(band**2, axis=1) + 1e-7 for band in bands])
    found = np.split(speech_cues(speech)[cues.NUM_BANDS :], len(bands) * np.arange(1, 5))
    np.testing.assert_allclose(found[0], 30 * strength - 1, atol=1e-3)
    for lag, held in zip(cues.LAGS, found[1:]):
        products = [np.mean(band[lag:] * band[:-lag], axis=1) for band in bands]
        np.testing.assert_allclose(held[:, lag:], products / (strength[:, lag:] * strength[:, :-lag]), atol=1e-3)


def test_the_network_equals_its_literal_form():
    weights = {name: array.astype(float) for name, array in load_file(gate_network.WEIGHTS).items()}
    given_cues, reach = speech_cues(demo_voice(0, 0.6)), gate_network.REACH

    def layer(name, vector):
        return weights[f"{name}.weight"] @ vector + weights[f"{name}.bias"]

    padded = np.pad(given_cues, ((0, 0), (reach, reach))).T
    hidden = {t - reach: layer("first", vector).clip(0) for t, vector in enumerate(padded)}
    for number, gap in enumerate(gate_network.DILATIONS):
        hidden = {
            t: now + layer(f"layers.{number}", np.r_[hidden[t - gap], now, hidden[t + gap]]).clip(0)
            for t, now in hidden.items()
            if t - gap in hidden and t + gap in hidden
        }
    expected = np.transpose([layer("last", vector) for vector in hidden.values()])
    np.testing.assert_allclose(gate_network.log_odds(given_cues), expected, atol=1e-3)


@given(st.integers(0, 1000))
def test_likeness_is_what_a_ridge_regression_leaves_unexplained(seed):
    values = np.random.default_rng(seed).normal(size=(5, 30)).astype(np.float32)
    centred, found = (values - values.mean(axis=1, keepdims=True)).T.astype(float), []
    for length in LENGTHS[LENGTHS <= 12]:
        for start in range(31 - length):
            inside = np.isin(np.arange(30), range(start, start + length)) - length / 30
            slopes = np.linalg.solve(centred.T @ centred + 30 * RIDGE * np.eye(5), centred.T @ inside)
            found.append((1 - (centred @ slopes) @ inside / (inside @ inside), start, length))
    assert least_alike(values) == pytest.approx(min(found), abs=1e-4)


@pytest.mark.parametrize("sound", [sines(0.5, 1000), sines(2, 440, 480), OTHER_SOUNDS["melody"]])
def test_a_stretch_that_the_classifier_missed_is_still_left_out(sound):
    speech = demo_voice(6, 15)
    assert not odd_steps(speech_cues(speech), np.ones(len(speech) // STEP, bool)).any()
    mixed = speech_cues(np.r_[speech.std() * sound, speech].astype(np.float32))
    odd = odd_steps(mixed, np.ones(mixed.shape[1], bool))
    assert odd[: len(sound) // STEP].all() and odd[len(sound) // STEP :].mean() < 0.08


def test_the_speakers_channel():
    def choose(*channels, is_interview=False):
        return speakers_channel(np.array(channels, np.float32), is_interview, "call.wav", "name a side")[0]

    ann, bob = demo_voice(0), demo_voice(1)
    noise = np.random.default_rng(0).normal(size=len(ann))
    for other in 0 * ann, 300 * noise, 2000 * OTHER_SOUNDS["ringback"], 0.03 * ann + 5 * noise:
        assert (choose(ann, other), choose(other, ann)) == (0, 1)
    for same in ann, -ann, 1.4 * np.roll(ann, 9) + 50 * noise:
        assert choose(ann, same) == 0
    assert choose(0 * ann, 0 * ann, ann) == 2
    assert choose(ann, bob, is_interview=True) == choose(0 * ann, 0 * ann) == 0
    turns = np.r_[ann, pause(6)], np.r_[pause(6), bob]
    for first, second in (ann, bob), turns, (turns[0] + 0.2 * turns[1], turns[1] + 0.2 * turns[0]):
        with pytest.raises(InputError, match=r"call.wav: channels 1 and 2 hold different voices.*name a side"):
            choose(first, second)
