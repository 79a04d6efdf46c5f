import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from recipe_runs import SYSTEMS, read_columns
from sounds import OTHER_SOUNDS, demo_voice

from sre.evaluation import SRE08
from sre.io.datadir import read_data_dir
from sre.system import InputError, OperatingPoint, Recogniser
from sre.vad.gate import ungated

FRENCH = Path("/usr/share/asterisk/sounds/fr_CA_f_June/demo-thanks.wav")


@pytest.fixture
def system(finished):
    return finished("nist2010").path / "system"


@pytest.fixture
def voices(tiny):
    """Two enrolment recordings of different people."""
    utterances = read_data_dir(tiny / "eval_enroll")
    return utterances[1].source, utterances[-1].source


@pytest.mark.parametrize("recipe", SYSTEMS)
def test_a_moved_system_scores_as_the_recipe_does(finished, recipe, tmp_path):
    exp = finished(recipe)
    moved = shutil.copytree(exp.path / "system", tmp_path / "moved")
    hidden = exp.path.rename(exp.path.with_name("hidden"))
    try:
        recogniser = Recogniser(moved, tmp_path / "speakers")
        for u in read_data_dir(exp.data / "eval_enroll"):
            recogniser.enroll(u.speaker, u.source, channel=u.channel, gender=u.gender)
        tests = read_data_dir(exp.data / "eval_test")[::3]
        llrs = {u.key: recogniser.identify(u.source, channel=u.channel, gender=u.gender).llrs for u in tests}
    finally:
        hidden.rename(exp.path)
    expected = {trial: score for trial, score in exp.scores("final").items() if trial[1] in llrs}
    np.testing.assert_allclose([llrs[test][model] for model, test in expected], list(expected.values()), atol=1e-3)


def test_the_commands(system, voices, tmp_path, run):
    ann, bob = voices
    speakers, name = tmp_path / "speakers", "../Zoë <b> $(x)"
    run("enroll", system, speakers, name, ann)
    assert "is enrolled already" in run.fails("enroll", system, speakers, name, bob)
    assert [path.name for path in tmp_path.iterdir()] == ["speakers"]
    same, other = (json.loads(run("verify", "--json", system, speakers, name, audio).out) for audio in voices)
    assert same["accept"] and not other["accept"] and same["llr"] > same["threshold"] > other["llr"]
    assert (same["decision"], other["decision"]) == ("accept", "reject") and name in same["reason"]
    assert run("verify", "--p-target=1e-300", system, speakers, name, ann).out.startswith("reject")
    answers = run("identify", "--json", system, speakers, ann, bob).out.splitlines()
    assert [json.loads(line)["speaker"] for line in answers] == [name, "unknown"]
    run("enroll", "--replace", system, speakers, name, bob)
    assert run("verify", system, speakers, name, bob).out.startswith("accept")
    assert "'carl' is not enrolled" in run.fails("verify", system, speakers, "carl", bob)


def test_speakers_of_another_system_are_refused(finished, system, voices, tmp_path, run):
    run("enroll", system, tmp_path, "ann", voices[0])
    other = finished("cslp2006").path / "system"
    for words in (["enroll", "bob"], ["enroll", "--replace", "ann"], ["verify", "ann"], ["identify"]):
        assert "another system" in run.fails(words[0], other, tmp_path, *words[1:], voices[1])


def test_enrolment_needs_speech_and_skips_a_silent_file(system, voices, tmp_path, caplog):
    recogniser, (speech, _) = Recogniser(system, tmp_path), soundfile.read(voices[0])
    with pytest.raises(InputError, match=r"too little speech .* at least 1.5 s"):
        recogniser.enroll("ann", (speech[:12000], 8000))
    for sound in np.zeros(16000), *OTHER_SOUNDS.values():
        with pytest.raises(InputError, match="no speech"):
            recogniser.enroll("ann", (0.05 * sound, 8000))
    assert recogniser.speakers() == []
    assert recogniser.enroll("ann", (np.zeros(16000), 8000), voices[0]) == recogniser.enroll("bob", voices[0])
    assert "an array: no speech, so it is skipped" in caplog.text
    assert np.ptp(list(recogniser.identify(voices[0]).llrs.values())) < 1e-4


def test_no_speech_or_too_little_is_undecided(system, voices, tmp_path, run):
    recogniser, (speech, _) = Recogniser(system, tmp_path / "speakers"), soundfile.read(voices[0])
    recogniser.enroll("ann", voices[0])
    lenient = OperatingPoint(1, 1, 0.999)
    for samples, reason in (np.zeros(16000), "no speech"), (speech[4000:10000], "too little speech"):
        verdict = recogniser.verify("ann", (samples, 8000), point=lenient)
        identity = recogniser.identify((samples, 8000), point=lenient)
        assert (verdict.decision, verdict.accept) == (identity.decision, bool(identity.speaker)) == ("undecided", False)
        assert reason in verdict.reason and reason in identity.reason
        assert (verdict.llr == 0) == (reason == "no speech")
    soundfile.write(tmp_path / "ring.wav", 0.1 * OTHER_SOUNDS["ringback"], 8000)
    given = system, tmp_path / "speakers"
    assert run("verify", *given, "ann", tmp_path / "ring.wav").out == "undecided ann: the audio holds no speech\n"
    assert run("identify", *given, tmp_path / "ring.wav").out.endswith(": undecided (the audio holds no speech)\n")


def impostor_llrs(system, directory, tiny, change):
    """Of every pair of different people, both changed alike."""
    recogniser, person_of = Recogniser(system, directory), dict(read_columns(tiny / "eval_test/id2person"))
    enrolments, tests = (
        {
            person_of.get(u.key) or person_of[u.speaker]: (change(soundfile.read(u.source)[0]), 8000)
            for u in calls
            if u.channel == "landline"
        }
        for calls in (read_data_dir(tiny / name) for name in ("eval_enroll", "eval_test"))
    )
    for person, recording in enrolments.items():
        recogniser.enroll(person, recording)
    found = {person: recogniser.identify(recording).llrs for person, recording in tests.items()}
    return np.array([found[test][model] for test in tests for model in enrolments if model != test])


def test_a_sound_that_both_sides_share_verifies_no_stranger(system, tiny, tmp_path):
    clean = impostor_llrs(system, tmp_path / "clean", tiny, lambda speech: speech)
    for name, sound in OTHER_SOUNDS.items():
        llrs = impostor_llrs(system, tmp_path / name, tiny, lambda x, sound=sound: np.r_[x.std() * sound, x])
        assert np.sum(llrs >= SRE08.threshold) <= np.sum(clean >= SRE08.threshold) + 1, name
        assert abs(llrs.mean() - clean.mean()) < 0.7, name


def test_the_ratio_falls_as_speech_runs_out(system, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("sre.system.recogniser.LEAST_ENROLMENT_SECONDS", 0.01)
    short = impostor_llrs(system, tmp_path, tiny, lambda speech: max(np.split(speech[:20000], 5), key=np.std))
    assert short.max() < SRE08.threshold and np.abs(short).mean() < 1


def test_a_match_with_a_tune_beneath_both_voices_is_undecided(system, tmp_path):
    recogniser, speech = Recogniser(system, tmp_path), demo_voice(0, 15) / 32768
    backed = speech + 0.2 * speech.std() * np.resize(OTHER_SOUNDS["melody"], len(speech)), 8000
    recogniser.enroll("ann", backed)
    verdict = recogniser.verify("ann", backed)
    assert (verdict.decision, verdict.llr) == ("undecided", 0) and "beneath the speech" in verdict.reason


def test_a_match_that_rests_on_one_stretch_is_undecided(system, tmp_path, monkeypatch):
    monkeypatch.setattr("sre.vad.stereo.gate", ungated)  # As if the gate had never heard such a sound.
    recogniser = Recogniser(system, tmp_path)
    ann, bob = (np.r_[2 * x.std() * OTHER_SOUNDS["beep"], x] / 32768 for x in (demo_voice(0, 12), demo_voice(2, 12)))
    monkeypatch.setattr("sre.system.system.System.is_foreign", lambda system, voice: False)
    recogniser.enroll("ann", (ann, 8000))
    verdict = recogniser.verify("ann", (bob, 8000))
    assert verdict.llr > verdict.threshold and verdict.decision == "undecided" and "one short stretch" in verdict.reason
    assert recogniser.verify("ann", (ann, 8000)).accept


@pytest.mark.skipif(not FRENCH.exists(), reason="needs Debian's Asterisk sounds")
def test_the_demos_system_decides_nothing_about_people(system, voices, tmp_path):
    first = Path(__file__).parents[1] / "formats/v1/system"
    for number, each in enumerate([system, first]):
        recogniser = Recogniser(each, tmp_path / str(number))
        recogniser.enroll("ann", voices[0])
        recogniser.enroll("june", FRENCH)
        for name, audio in ("june", FRENCH), ("ann", FRENCH), ("june", voices[0]):
            verdict = recogniser.verify(name, audio)
            assert (verdict.decision, verdict.llr) == ("undecided", 0) and "--corpus folder" in verdict.reason
        assert recogniser.identify(FRENCH).decision == "undecided" != recogniser.verify("ann", voices[0]).decision


def test_the_side_with_the_speech_is_found(system, voices, tmp_path):
    recogniser, (ann, bob) = Recogniser(system, tmp_path), (soundfile.read(path)[0] for path in voices)
    recogniser.enroll("ann", voices[0])
    bob, expected = np.resize(bob if bob.ndim == 1 else bob[:, 0], len(ann)), recogniser.verify("ann", voices[0]).llr
    for left, right, side in (0 * ann, ann, ""), (ann, ann, ""), (bob, ann, "B"), (ann, bob, "A"):
        assert recogniser.verify("ann", (np.c_[left, right], 8000), side=side).llr == pytest.approx(expected, abs=1e-3)
    with pytest.raises(InputError, match=r"different voices.*side='A'"):
        recogniser.verify("ann", (np.c_[ann, bob], 8000))


def test_speakers_keep_their_system_when_another_replaces_it(finished, system, voices, tmp_path, run):
    ours, old, new = shutil.copytree(system, tmp_path / "system"), tmp_path / "old", tmp_path / "new"

    def pack(recipe):
        exp = finished(recipe).path
        run("pack-system", exp, exp / "final/final.mdl", exp / "feats/mel/final.mdl", ours)

    run("enroll", ours, old, "ann", voices[0])
    before = run("verify", ours, old, "ann", voices[0])
    pack("cslp2006")
    after = run("verify", ours, old, "ann", voices[0])
    assert after.out == before.out and "newer system" in after.err and "newer system" not in before.err
    run("enroll", ours, old, "bob", voices[1])
    assert "newer system" not in run("enroll", ours, new, "ann", voices[0]).err
    pack("nist2010")
    assert run("verify", ours, old, "ann", voices[0]).err == before.err
    assert "newer system" in run("verify", ours, new, "ann", voices[0]).err


def test_arrays_other_formats_and_other_levels_score_alike(system, tiny, voices, tmp_path):
    recogniser = Recogniser(system, tmp_path / "speakers")
    recogniser.enroll("ann", voices[0])
    path = read_columns(tiny / "eval_test/wav.scp")[0][1]
    samples, expected = soundfile.read(path)[0], recogniser.verify("ann", path).llr
    for array in (samples, soundfile.read(path, dtype="int16")[0], soundfile.read(path, dtype="int16")[0].tolist()):
        assert recogniser.verify("ann", (array, 8000)).llr == pytest.approx(expected, abs=1e-4)
    soundfile.write(tmp_path / "a|", soxr.resample(samples, 8000, 44100), 44100, "PCM_24", format="FLAC")
    for recording in (str(tmp_path / "a|"), (samples / 32, 8000)):
        assert recogniser.verify("ann", recording).llr == pytest.approx(expected, abs=0.5)
    with pytest.raises(InputError, match=r"\[frames, channels\]"):
        recogniser.verify("ann", (samples[None], 8000))
