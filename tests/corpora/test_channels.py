import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sre.corpora import effects
from sre.corpora.augment import EFFECTS, Spec, augment
from sre.corpora.channels import SIMULATED, SimulatedChannel, transmit
from sre.corpora.simulation import simulate
from sre.corpora.voices import draw_voice, speak
from sre.errors import InputError

rng = np.random.default_rng
SPEECH = 3000 * speak(draw_voice("m", rng(0), rng(1)), 3, rng(2))


def decibels(signal, error):
    return 10 * np.log10(np.mean(signal**2) / np.mean(error**2))


@given(st.integers(1, 9000), st.integers(1, 700))
def test_convolution_matches_numpy(length, taps):
    samples, response = rng(0).standard_normal(length, np.float32), rng(1).standard_normal(taps, np.float32)
    np.testing.assert_allclose(effects.convolve(samples, response), np.convolve(samples, response)[:length], atol=1e-3)


def test_a_handset_has_the_gains_that_were_drawn_and_no_delay():
    gains = effects.transducer_gains(rng(0), 300, 3400, 3)
    response = effects.minimum_phase(gains)
    np.testing.assert_allclose(abs(np.fft.rfft(response)), gains, atol=1e-4)
    assert gains[2] < 0.1 and np.argmax(abs(response)) < 4


def test_a_room_decays_at_its_reverberation_time():
    response = effects.room_response(rng(0), rt60=0.6, direct_db=6)
    assert 10 * np.log10(1 / np.sum(response[1:] ** 2)) == pytest.approx(6, abs=0.01)
    assert decibels(response[800:1200], response[2400:2800]) == pytest.approx(20, abs=3)


@pytest.mark.parametrize("seed", range(8))
def test_noise_comes_at_the_wanted_ratio(seed):
    noise = transmit(SPEECH, SimulatedChannel(snr_db=(15, 15)), rng(seed)) - SPEECH
    assert 20 * np.log10(effects.active_level(SPEECH) / noise.std()) == pytest.approx(15, abs=0.2)


def test_only_steady_noises_are_steady():
    def spread(kind):
        return np.log(effects.noise(rng(0), kind, 160_000).reshape(-1, 800).std(axis=1)).std()

    assert min(map(spread, ["babble", "swelling", "clatter"])) > 2 * max(map(spread, ["steady", "hum"]))


def test_codecs_add_the_error_that_they_are_known_for():
    speech = SPEECH * (1600 / effects.active_level(SPEECH))
    assert 35 < decibels(speech, effects.compand(speech, 8) - speech) < 40
    assert 5 < decibels(speech, effects.gsm(speech) - speech) < 25
    assert decibels(speech, effects.low_rate_codec(rng(0), speech, 15, 0) - speech) == pytest.approx(15, abs=1.5)


@pytest.mark.parametrize("name", SIMULATED)
def test_channels_keep_the_level_and_differ_by_recording(name):
    first, second = (transmit(SPEECH, SIMULATED[name], rng(seed)) for seed in (0, 1))
    assert first.shape == SPEECH.shape and decibels(first, first - second) < 10
    assert abs(decibels(first, SPEECH)) < 4


def test_an_interviewer_leaks_into_the_first_side():
    first, second = simulate(SPEECH, "interview", rng(0))
    question, answer = slice(0, 9600), slice(9600, None)
    assert decibels(second[question], first[question]) > 3
    assert decibels(first[answer], second[answer]) > 10


specs = st.builds(
    Spec,
    st.sampled_from([0.9, 1.0, 1.15]),
    st.sets(st.sampled_from(EFFECTS)).map(lambda chosen: tuple(e for e in EFFECTS if e in chosen)),
    st.integers(0, 2**32),
)


@given(specs, st.integers(0, 4000))
def test_any_spec_suits_any_length(spec, length):
    assert Spec.parse(str(spec)) == spec
    samples = SPEECH[8000 : 8000 + length].copy()
    altered, other = augment(samples, samples, str(spec))
    assert altered.dtype == np.float32 and np.isfinite(altered).all()
    assert len(altered) == len(other) == pytest.approx(length / spec.speed, abs=1)
    np.testing.assert_array_equal(samples, SPEECH[8000 : 8000 + length])
    np.testing.assert_array_equal(altered, augment(samples, None, str(spec))[0])


@given(specs)
def test_digital_silence_stays_silence(spec):
    assert not augment(np.zeros(2000, np.float32), None, str(spec))[0].any()


def test_speed_moves_the_pitch():
    tone = np.sin(2 * np.pi * 1000 * np.arange(8000) / 8000, dtype=np.float32)
    assert abs(np.fft.rfft(augment(tone, None, "speed=1.1")[0], 8000)).argmax() == pytest.approx(1100, abs=2)


@pytest.mark.parametrize("spec", ["echo", "speed=0", "speed=nan", "seed=-1", "seed=x", "noise=3", "noise reverb"])
def test_a_bad_spec_is_an_error(spec):
    with pytest.raises(InputError, match="cannot read the augmentation"):
        augment(SPEECH, None, spec)
