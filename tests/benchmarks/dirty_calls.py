"""Measure a system on calls that hold other sounds, on short cuts, and in other domains.

Usage: PYTHONPATH=tests/plugins python tests/benchmarks/dirty_calls.py [options] <system> <data-root>

One enrolment and a few tests of each person in <data-root>/<part>_{enroll,test} are altered in each way. The trials
are those of the part's list. Each row gives the shares of nontarget and of target trials whose ratio reaches the
default threshold, whatever the decision, and then the share of nontarget trials that verification accepts, as
judged from 8 of those. The system is told no channel or gender.
"""

import argparse
import itertools
import logging
import zlib
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import soxr
from scipy import signal
from sounds import OTHER_SOUNDS, RATE, hum, unit

from sre.evaluation.operating_points import SRE08
from sre.io.audio import read_audio
from sre.io.datadir import read_data_dir
from sre.io.lists import read_map
from sre.system import Recogniser
from sre.system.hearing import hear
from sre.system.lineup import Lineup
from sre.system.system import System

LENGTHS = (0.2, 0.3, 0.5, 1, 2, 4, 8, None)
MOST_VERIFIED = 8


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


def echoing(speech, rng):
    response = rng.standard_normal(4000) * 10 ** (-3 * np.arange(4000) / 4000)
    return signal.oaconvolve(speech, np.r_[0.7, response / np.linalg.norm(response)])[: len(speech)]


FAULTS = {
    "white noise 10 dB down": lambda speech, rng: speech + 0.32 * speech.std() * rng.standard_normal(len(speech)),
    "a low-pass at 2.2 kHz": lambda speech, rng: signal.sosfilt(signal.butter(6, 2200, fs=RATE, output="sos"), speech),
    "an echo of 0.5 s": echoing,
    "clipping": lambda speech, rng: speech.clip(-0.7 * speech.std(), 0.7 * speech.std()),
    "resampling": lambda speech, rng: soxr.resample(soxr.resample(speech, RATE, 44100), 44100, RATE),
}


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
    for name, fault in FAULTS.items():
        yield f"fault: {name} in both", fault, fault
    cuts = {length or "whole": partial(cut, length) for length in LENGTHS}
    for model, test in itertools.product(cuts, repeat=2):
        yield f"cut {model} by {test}", cuts[model], cuts[test]


def some_of_each_person(directory, person_of, count):
    found = {}
    for utterance in read_data_dir(directory):
        found.setdefault(person_of.get(utterance.key) or person_of[utterance.speaker], []).append(utterance)
    return [utterance for utterances in found.values() for utterance in utterances[:count]]


class Trials:
    def __init__(self, system, sides, trials):
        self.system, self.recogniser, self.sides = System.open(system), Recogniser(system), sides
        names = [u.speaker for u, _ in sides[0]], [u.key for u, _ in sides[1]]
        trials = [trial for trial in trials if trial[0] in names[0] and trial[1] in names[1]]
        self.index = [np.array([names[side].index(trial[side]) for trial in trials]) for side in (0, 1)]
        self.is_target = np.array([label == "target" for *_, label in trials])
        self.analysed = lru_cache(2 * len(LENGTHS))(self.analyse)

    def altered(self, side, number, change):
        utterance, samples = self.sides[side][number]
        return change(samples, np.random.default_rng(zlib.crc32(utterance.key.encode()))), RATE

    def analyse(self, side, change):
        heard = (hear(self.altered(side, number, change)) for number in range(len(self.sides[side])))
        results = list(self.system.analyse_each(heard))
        return results if side else Lineup(self.system, self.system.enroll([("", [each]) for each in results]))

    def shares(self, changes, verify):
        """Of impostors and of targets that reach the threshold, and of impostors that are accepted."""
        llrs = self.analysed(0, changes[0]).weigh(self.analysed(1, changes[1]), *self.index).llrs
        reaches, impostors = llrs >= SRE08.threshold, ~self.is_target
        if not verify:
            return reaches[impostors].mean(), reaches[self.is_target].mean()
        rows = np.random.default_rng(0).permutation(np.flatnonzero(reaches & impostors))[:MOST_VERIFIED]
        pairs = ([self.altered(side, self.index[side][row], changes[side]) for side in (0, 1)] for row in rows)
        accepted = sum(self.recogniser.compare(*pair).accept for pair in pairs) / max(len(rows), 1)
        return reaches[impostors].mean(), reaches[self.is_target].mean(), reaches[impostors].mean() * accepted


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", default="eval", choices=["dev", "eval"])
    parser.add_argument("--sounds", type=Path, nargs="*", default=[], help="music and the like; 4 s of each is used")
    parser.add_argument("--only", default="", help="the rows whose names hold any of these texts, separated by |")
    parser.add_argument("--models", type=int, default=2, help="enrolments a person")
    parser.add_argument("--tests", type=int, default=6, help="tests a person")
    options = parser.parse_args()
    logging.disable(logging.WARNING)

    test_dir = options.data / f"{options.part}_test"
    person_of = read_map(test_dir / "id2person")
    sides = [
        [(u, read_audio(u.source, RATE).samples[0] / 32768) for u in some_of_each_person(directory, person_of, count)]
        for directory, count in ((options.data / f"{options.part}_enroll", options.models), (test_dir, options.tests))
    ]
    listed = [line.split() for line in (test_dir / "trials").read_text().splitlines()]
    trials = Trials(options.system, sides, listed)
    recorded = {}
    for path in options.sounds:
        samples = read_audio(path, RATE).samples[0]
        recorded[path.stem] = samples[min(20 * RATE, max(0, len(samples) - 4 * RATE)) :][: 4 * RATE].astype(float)

    print(f"{(~trials.is_target).sum()} nontarget and {trials.is_target.sum()} target trials")
    print("row\timpostors %\ttargets %\timpostors accepted %")
    for name, *changes in conditions(recorded):
        if any(text in name for text in options.only.split("|")):
            shares = trials.shares(changes, verify=not name.startswith("cut"))
            print(name, *(f"{100 * share:.2f}" for share in shares), sep="\t", flush=True)


if __name__ == "__main__":
    main()
