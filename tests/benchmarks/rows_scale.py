"""An evaluation of NIST's size on generated statistics, and a recording of one hour."""

import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import inputs
import numpy as np
import soundfile
from harness import CORES
from inputs import CSLP_CONF, NIST_CONF, STEPS, both

from sre.io.datadir import Utterance, write_data_dir
from sre.io.fingerprints import fingerprint_of
from sre.io.tables import TableWriter
from sre.io.trials import write_trials

HEADER = ("Work", "Seconds", "Peak MB of a process", "Limit, MB", "Disk kept, MB", "Most disk, MB", "Check")
DIM = 51
FRAMES = 12000  # Two minutes of speech in each recording.
PLANTED_RANK = 40  # Of the speaker space, and of the channel space.
SESSIONS = 10  # Of each training speaker.
FEWEST_PASSES = "--num-iters", 1, "--num-start-iters", 1
CHANNEL_RANKS = {"tel": 100, "mic": 75, "interview": 75}


def disk_megabytes(directory):
    total = 0
    for parent, _, names in os.walk(directory):
        for name in names:
            with suppress(FileNotFoundError):  # A running step may remove it.
                total += os.lstat(os.path.join(parent, name)).st_size
    return total / 2**20


class Voices:
    """Statistics [N | N (V y + U x) + sqrt(N) noise]. Part of y changes with the session, so that errors occur."""

    def __init__(self, gaussians, persons):
        self.random, self.gaussians = np.random.default_rng(0), gaussians
        self.subspaces = 0.03 * self.normal(2 * PLANTED_RANK, gaussians * DIM)
        self.persons = self.normal(persons, PLANTED_RANK)
        self.noise = self.normal(2**23)  # Slices at random offsets are far quicker than new numbers.

    def normal(self, *shape):
        return self.random.standard_normal(shape, np.float32)

    def write(self, stem, persons):
        record, keys = np.empty((self.gaussians, 1 + DIM), np.float32), list(persons)
        with TableWriter(both(stem), fingerprint_of("generated")) as writer:
            for batch in (keys[start : start + 100] for start in range(0, len(keys), 100)):
                factors = self.normal(len(batch), 2 * PLANTED_RANK)
                factors[:, :PLANTED_RANK] *= 0.8
                factors[:, :PLANTED_RANK] += self.persons[[persons[key] for key in batch]]
                for key, offsets in zip(batch, factors @ self.subspaces):
                    counts = self.random.standard_exponential((self.gaussians, 1), np.float32) * FRAMES / self.gaussians
                    noise = self.noise[self.random.integers(len(self.noise) - len(offsets)) :][: len(offsets)]
                    record[:, :1] = counts
                    record[:, 1:] = counts * offsets.reshape(-1, DIM) + np.sqrt(counts) * noise.reshape(-1, DIM)
                    writer.write(key, record)


def generate(bench, data, stats, gaussians):
    """Data directories, trials and statistics; each set's persons are returned. The dev set is a token."""
    trained, enrolled = bench.size(2490, 30), bench.size(2000, 40)
    sets = {"train": {f"p{n // SESSIONS:05}-{n % SESSIONS}": n // SESSIONS for n in range(trained * SESSIONS)}}
    for name, count, first, persons in (
        ("eval_enroll", enrolled, trained, enrolled),
        ("eval_test", bench.size(3000, 60), trained, enrolled),
        ("dev_enroll", 20, trained + enrolled, 20),
        ("dev_test", 80, trained + enrolled, 20),
    ):
        sets[name] = {key: first + n for key, n in inputs.generated_ids(name, count, persons).items()}
    voices, channels = Voices(gaussians, trained + enrolled + 20), list(CHANNEL_RANKS)
    for name, persons in sets.items():
        audio = data / f"{name}.wav"  # The lists must name audio, though only its header is read.
        soundfile.write(audio, voices.normal(8000) / 10, 8000)
        utterances = []
        for number, (key, person) in enumerate(sorted(persons.items())):
            speaker, channel = (key[:-2], channels[number % SESSIONS % 3]) if name == "train" else (key, "tel")
            utterances.append(Utterance(key, speaker, key, str(audio), channel=channel, gender="mf"[person % 2]))
        write_data_dir(data / name, utterances)
        voices.write(stats / name, persons)
    for part in ("dev", "eval"):
        write_trials(data / f"{part}_test/trials", inputs.all_trials(sets[f"{part}_enroll"], sets[f"{part}_test"]))
    return sets


def evaluation(bench):
    root, gaussians = bench.fresh("scale"), bench.size(2048, 16)
    data, stats, exp = (bench.fresh(root / name) for name in ("data", "stats", "exp"))
    lists, model, two_jobs = exp / "data", exp / "model/final.mdl", ("--nj", 2)

    def timed(work, out, *command):
        """Disk use is sampled while the command runs."""
        most = 0
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(bench.measure, command, CORES[:2])
            while not wait([running], 1).done:
                most = max(most, disk_megabytes(out))
        kept = disk_megabytes(out)
        return [work, *running.result().cells(), "6000", f"{kept:.0f}", f"{max(most, kept):.0f}", ""]

    try:
        start = time.monotonic()
        sizes = {name: len(persons) for name, persons in generate(bench, data, stats, gaussians).items()}
        work, disk = (
            f"Generating {sum(sizes.values()):,} statistics, {gaussians} x {DIM}",
            f"{disk_megabytes(stats):.0f}",
        )
        yield work, f"{time.monotonic() - start:.2f}", "", "", disk, disk, ""
        yield timed("`prepare_data.sh`", lists, STEPS / "prepare_data.sh", *two_jobs, data, lists)

        rank_v, ranks = bench.size(300, 6), {name: bench.size(rank, 2) for name, rank in CHANNEL_RANKS.items()}
        work = f"`train_jfa.sh {' '.join(map(str, FEWEST_PASSES))}`, ranks {rank_v} + {sum(ranks.values())}"
        options = *two_jobs, *FEWEST_PASSES, "--rank-v", rank_v, "--min-recordings-per-job", bench.size(6000)
        blocks = [f"{lists}/train_u_{name}:{rank}" for name, rank in ranks.items()]
        command = STEPS / "train_jfa.sh", *options, stats / "train.scp", lists / "train_v", model.parent, *blocks
        yield timed(f"{work}, {sizes['train']:,} recordings", model.parent, *command)
        command = STEPS / "apply_model.sh", *two_jobs, model, stats, exp / "factors"
        yield timed("`apply_model.sh`: speaker factors of every recording", exp / "factors", *command)

        work = f"`subsystems/jfa.sh`: enrolment, and {sizes['eval_enroll'] * sizes['eval_test']:,} trials with TZ-norm"
        yield timed(work, exp / "jfa", STEPS / "subsystems/jfa.sh", *two_jobs, lists, model, stats, exp / "jfa")
        yield timed("`collect_scores.sh`", exp / "scores", STEPS / "collect_scores.sh", exp, "jfa", exp / "jfa")
        cost = bench.ours("sre-evaluate", "--json=true", lists / "eval_test/trials", exp / "scores/jfa/eval.scores")
        yield "`sre-evaluate`", *cost.cells(), "6000", "", "", f"EER {json.loads(cost.output)['eer']:.2f}%"
    finally:
        shutil.rmtree(stats)


def one_hour(bench):
    """Two sides of an interview, which is the most that a recording can ask of the detectors."""
    length = bench.size(3600, 60) * 8000

    def build(at):
        utterances = inputs.first_hours(bench, 2 * length / 8000 / 3600)
        samples = np.concatenate([soundfile.read(utterance.source, dtype="int16")[0] for utterance in utterances])
        soundfile.write(at / "hour.wav", np.resize(samples, (2, length)).T, 8000)
        for channel in ("tel", "interview"):
            write_data_dir(at / channel, [Utterance("hour", "hour", "hour", str(at / "hour.wav"), channel=channel)])

    at, out = bench.cached("one_hour", build), bench.fresh("one_hour")
    sink, title = f"ark:{out}/out.ark", f"{length // 480000} minutes, two sides"

    def row(work, *command):
        cost, (result,) = bench.ours(*command, sink), inputs.matrices(sink)
        disk = f"{disk_megabytes(out):.0f}"
        check = f"{len(result):,} frames of speech" if result.ndim == 2 else f"{result.mean():.0%} speech"
        return f"{title}: {work}", *cost.cells(), "1000", disk, disk, check

    for conf in sorted([*CSLP_CONF.glob("*.conf"), *NIST_CONF.glob("*.conf")]):
        if "--feature-type" in conf.read_text():
            yield row(f"`{conf.name}`", "sre-extract-feats", at / "tel", inputs.front_end(bench, conf))
    for name in ("energy", "gmm", "amr1", "amr2", "subtraction"):
        model = [f"--vad-model={inputs.vad_model(bench)}"] * (name == "gmm")
        yield row(f"`--vad={name}`", "sre-compute-vad", f"--vad={name}", *model, at / "interview")


ROWS = {"evaluation": evaluation, "hour": one_hour}
