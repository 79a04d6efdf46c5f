"""Measure a system on calls that hold other sounds, and on short cuts, through the recogniser.

Usage: PYTHONPATH=tests/plugins python tests/benchmarks/dirty_calls.py [options] <system> <data-root>

One enrolment and a few tests of each person in <data-root>/<part>_{enroll,test} are altered in each way. The trials
are those of the part's list. Each row gives the shares of nontarget and of target trials whose ratio reaches the
default threshold, whatever the decision, and then the share of nontarget trials that verification accepts.
"""

import argparse
import itertools
import logging
import tempfile
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from sounds import OTHER_SOUNDS, RATE, hum, unit

from sre.evaluation.operating_points import SRE08
from sre.io.audio import read_audio
from sre.io.datadir import read_data_dir
from sre.io.lists import read_map
from sre.system import InputError, Recogniser, recogniser

LENGTHS = (0.2, 0.3, 0.5, 1, 2, 4, 8, None)


def before(sound, gain, speech, rng):
    return np.r_[unit(sound) * gain * speech.std(), speech]


def over(sound, gain, speech, rng):
    mixed = speech.copy()
    mixed[RATE : RATE + len(sound)] += (unit(sound) * gain * speech.std())[: len(speech) - RATE]
    return mixed


def with_hum(hertz, harmonics, drift, speech, rng):
    return (
        speech
        + 10
        * speech.std()
        * hum(len(speech) + RATE * 16, hertz, harmonics, drift)[rng.integers(RATE * 16) :][: len(speech)]
    )


def cut(seconds, speech, rng):
    """From the loudest of a few places, so that the cut is speech and not a pause."""
    if seconds is None:
        return speech
    size = int(seconds * RATE)
    return max((speech[start : start + size] for start in rng.integers(max(1, len(speech) - size), size=3)), key=np.std)


def conditions(recorded):
    """Each name, with what is done to the enrolment and to the test."""
    clean = partial(cut, None)
    yield "clean", clean, clean
    sounds = OTHER_SOUNDS | recorded
    for name, sound in sounds.items():
        yield f"{name} before both", *[partial(before, sound, 1)] * 2
    for name in "ringback", *list(recorded)[:1]:
        yield f"{name} 20 dB up before both", *[partial(before, sounds[name], 10)] * 2
    yield "ringback before the test", clean, partial(before, sounds["ringback"], 1)
    for name in "ringback", "beep", "DTMF", "clicks", *list(recorded)[:1]:
        for down in 0, 6, 15:
            yield f"{name} {down} dB down over both", *[partial(over, sounds[name], 10 ** (-down / 20))] * 2
    for name in list(recorded)[:1]:
        yield f"{name} 15 dB down throughout both", *[partial(over, np.tile(recorded[name], 15), 0.18)] * 2
    for hertz, harmonics, drift in (50, 1, 0.02), (60, 8, 0.02), (50, 70, 0), (50, 70, 0.02):
        name, change = f"hum of {harmonics} lines drifting {drift} Hz", partial(with_hum, hertz, harmonics, drift)
        yield f"{name} in the test", clean, change
        yield f"{name} in both", change, change
    for model, test in itertools.product(LENGTHS, repeat=2):
        if model or test:
            yield f"cut {model or 'whole'} by {test or 'whole'}", partial(cut, model), partial(cut, test)


def some_of_each_person(directory, person_of, count):
    found = {}
    for utterance in read_data_dir(directory):
        found.setdefault(person_of.get(utterance.key) or person_of[utterance.speaker], []).append(utterance)
    return [utterance for utterances in found.values() for utterance in utterances[:count]]


def passes(system, models, tests, trials, known):
    """For each trial, whether its ratio reaches the threshold, and whether it is a nontarget that is accepted."""

    def options(utterance):
        return {"channel": utterance.channel, "gender": utterance.gender} if known else {}

    with tempfile.TemporaryDirectory() as speakers:
        loaded = Recogniser(system, speakers)
        for utterance, samples in models:
            with suppress(InputError):  # The shortest cuts may hold no speech.
                loaded.enroll(utterance.speaker, (samples, RATE), **options(utterance))
        given = {u.key: {"recording": (samples, RATE), **options(u)} for u, samples in tests}
        llrs = {key: loaded.identify(**test).llrs for key, test in given.items()}
        reaches = [llrs[test].get(model, 0) >= SRE08.threshold for model, test, _ in trials]
        accepted = [
            is_high and label == "nontarget" and loaded.verify(model, **given[test]).accept
            for is_high, (model, test, label) in zip(reaches, trials)
        ]
    return np.array(reaches), np.array(accepted)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", default="eval", choices=["dev", "eval"])
    parser.add_argument("--sounds", type=Path, nargs="*", default=[], help="music and the like; 4 s of each is used")
    parser.add_argument("--only", default="", help="the rows whose names hold any of these texts, separated by |")
    parser.add_argument("--models", type=int, default=2, help="enrolments a person")
    parser.add_argument("--tests", type=int, default=6, help="tests a person")
    parser.add_argument("--known", action="store_true", help="tell the recogniser each channel and gender")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    recogniser.LEAST_ENROLMENT_SECONDS = 0.01  # So that the calibration is measured below the minimum too.

    test_dir = options.data / f"{options.part}_test"
    person_of = read_map(test_dir / "id2person")
    sides = [
        [(u, read_audio(u.source, RATE).samples[0] / 32768) for u in some_of_each_person(directory, person_of, count)]
        for directory, count in ((options.data / f"{options.part}_enroll", options.models), (test_dir, options.tests))
    ]
    ids = {utterance.speaker for utterance, _ in sides[0]}, {utterance.key for utterance, _ in sides[1]}
    trials = [line.split() for line in (test_dir / "trials").read_text().splitlines()]
    trials = [(model, test, label) for model, test, label in trials if model in ids[0] and test in ids[1]]
    is_target = np.array([label == "target" for *_, label in trials])
    recorded = {}
    for path in options.sounds:
        samples = read_audio(path, RATE).samples[0]
        recorded[path.stem] = samples[min(20 * RATE, max(0, len(samples) - 4 * RATE)) :][: 4 * RATE].astype(float)

    print(f"{(~is_target).sum()} nontarget and {is_target.sum()} target trials")
    print("row\timpostors %\ttargets %\timpostors accepted %")
    for name, *changes in conditions(recorded):
        if any(text in name for text in options.only.split("|")):
            altered = [
                [(u, change(samples, np.random.default_rng(zlib.crc32(u.key.encode())))) for u, samples in side]
                for change, side in zip(changes, sides)
            ]
            reaches, accepted = passes(options.system, *altered, trials, options.known)
            shares = reaches[~is_target].mean(), reaches[is_target].mean(), accepted[~is_target].mean()
            print(name, *(f"{100 * share:.2f}" for share in shares), sep="\t", flush=True)


if __name__ == "__main__":
    main()
