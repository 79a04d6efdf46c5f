"""Programs that have no peer, on one core, on a small input and on one ten times larger.

The rate comes from the difference between the two runs, so it leaves out start-up. The limit is the rate at which this
machine could do the stated arithmetic at the speed of sgemm, or move the stated bytes at the speed of memcpy, whichever
is lower. It is a rough bound: recursive filters, sorting and parsing cannot approach it.
"""

import sys
import timeit
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import inputs
import numpy as np
from harness import ROOT
from inputs import NIST_CONF, STEPS, both
from threadpoolctl import threadpool_limits

from sre.io.datadir import Utterance, read_data_dir, write_data_dir
from sre.io.fingerprints import fingerprint_of
from sre.io.lists import read_map, write_map
from sre.io.tables import TableWriter, read_table
from sre.io.trials import write_scores, write_trials

HEADER = ("Work", "Large input", "Small, s", "Large, s", "Growth", "Small, MB", "Large, MB", "Rate", "Limit", "Set by")
LEAST_DIFFERENCE = 0.05  # Seconds; less is noise.
AUDIO_BYTES = 16000  # A second.
FFT_FLOPS = 100 * 2.5 * 256 * 8  # A second: 100 real transforms of 256 points.


@dataclass(frozen=True)
class Case:
    title: str
    command: tuple
    amount: float
    unit: str
    flops: float = 0  # For each unit, like the bytes.
    bytes: float = 0
    outputs: Path | None = None  # Emptied first, for a step that would otherwise skip its work.


@cache
def machine_rates():
    """FLOP and bytes a second, on one core."""
    square, source, copy = np.ones((2048, 2048), np.float32), np.ones(2**25), np.ones(2**25)
    other = square.copy()
    with threadpool_limits(1):
        product = min(timeit.repeat(lambda: square @ other, number=1, repeat=3))
    return 2 * 2048**3 / product, source.nbytes / min(timeit.repeat(lambda: np.copyto(copy, source), number=1))


def short(number):
    scale, suffix = next(pair for pair in ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, "")) if pair[0] <= max(number, 1))
    return f"{number / scale:.3g}{suffix}"


def compare_sizes(cases, bench):
    """`cases(bench, times, out)` yields the same cases for either size, each after the one before has run."""
    flops, bandwidth = machine_rates()
    for pair in zip(*(cases(bench, times, bench.fresh(f"wide/{times}")) for times in (1, 10))):
        small, large = (bench.ours(*case.command, outputs=case.outputs) for case in pair)
        case, extra = pair[1], large.seconds - small.seconds
        rate = f"{short((case.amount - pair[0].amount) / extra)}/s" if extra > LEAST_DIFFERENCE else "all start-up"
        least, cause = max(
            (case.flops / flops, f"{short(case.flops)} FLOP each at {flops / 1e9:.0f} GFLOP/s"),
            (case.bytes / bandwidth, f"{short(case.bytes)} bytes each at {bandwidth / 1e9:.1f} GB/s"),
        )
        (small_time, small_peak), (large_time, large_peak) = small.cells(), large.cells()
        growth, amount = f"{large.seconds / small.seconds:.1f}x", f"{short(case.amount)} {case.unit}"
        limit, cause = (f"{short(1 / least)}/s", cause) if least else ("", "")
        yield case.title, amount, small_time, large_time, growth, small_peak, large_peak, rate, limit, cause
    bench.fresh("wide")


def audio(bench, times, out):
    utterances = inputs.spaced(read_data_dir(bench.data / "train"), bench.size(30, 2) * times)
    data, sink, seconds = out / "train", f"ark:{out}/out.ark", 3600 * inputs.hours(utterances)
    write_data_dir(data, utterances)
    case = partial(Case, amount=seconds, unit="s of audio", flops=FFT_FLOPS, bytes=AUDIO_BYTES)
    tables = "--sample-frequency=8000", "--dither=0", f"scp:{data}/wav.scp", sink
    yield case("LPCC", ("sre-compute-lpcc", *tables), flops=100 * 2 * 200 * 13)
    yield case("TDCT", ("sre-compute-tdct", "--delta-order=2", *tables), bytes=AUDIO_BYTES + 100 * 117 * 4)
    yield case("VAD training", ("sre-train-vad", f"--max-utterances={len(utterances)}", data, out / "vad"), flops=0)
    for name, flops in {"energy": 0, "gmm": 100 * 128 * 4, "amr1": 8000 * 20, "amr2": FFT_FLOPS / 2}.items():
        model = [f"--vad-model={out}/vad"] * (name == "gmm")
        yield case(f"VAD, {name}", ("sre-compute-vad", f"--vad={name}", *model, data, sink), flops=flops)
    yield case("VAD, subtraction", ("sre-compute-vad", "--vad=subtraction", data, sink), flops=2 * FFT_FLOPS)
    bench.prepare("sre-augment-data", "--keep-originals=false", data, out / "augmented")
    front_end = inputs.front_end(bench, Path(__file__).with_name("ivector.conf"))
    command = "sre-extract-feats", out / "augmented", front_end, sink
    yield case("Augmentation and MFCC", command, flops=5 * FFT_FLOPS)
    confs = [NIST_CONF / f"{name}.conf" for name in ("mfcc51", "plp52", "mfcc24")]
    command = STEPS / "make_features.sh", "--nj", 1, "--sets", "train", out, out / "feats", *confs
    yield case("`make_features.sh`, three front ends", command, flops=4 * FFT_FLOPS, outputs=out / "feats")


def features(bench, times, out):
    everything, sink = inputs.speech(bench), f"ark:{out}/out.ark"
    spoken = read_map(str(everything / "feats.scp"), rest=True)
    keys = inputs.spaced(spoken, bench.size(40, 4) * times)
    inputs.write_subset(everything / "feats.scp", keys, out / "feats.scp")
    feats, singles = f"scp:{out}/feats.scp", out / "singles"
    frames = sum(len(matrix) for matrix in inputs.matrices(feats))
    case = partial(Case, amount=frames, unit="frames", bytes=2 * 51 * 4)
    yield case("Table copying", ("sre-copy-feats", feats, sink))
    yield case("Table compression", ("sre-copy-feats", "--compress=true", feats, f"ark:{out}/small.ark"), bytes=51 * 5)
    yield case("Table decompression", ("sre-copy-feats", f"ark:{out}/small.ark", sink), bytes=51 * 5)
    yield case("Deltas", ("sre-add-deltas", feats, sink), bytes=4 * 51 * 4)
    yield case("Sliding normalisation", ("sre-apply-cmvn", "--norm-vars=true", "--cmn-window=300", feats, sink))
    yield case("Warping", ("sre-warp-feats", feats, sink), flops=51 * 301)
    energies = f"ark:{out}/energies.ark"
    with TableWriter(energies) as writer:  # The features are normalised, and the detector needs a log energy.
        for key, matrix in read_table(feats):
            writer.write(key, np.column_stack([15 + 3 * matrix[:, 0], matrix[:, 1:]]))
    yield case("VAD from features", ("sre-compute-vad-from-feats", energies, f"ark:{out}/vad.ark"), bytes=52 * 4)
    yield case("Selecting frames", ("sre-select-voiced-frames", feats, f"ark:{out}/vad.ark", sink))
    write_map(str(singles), {key: key for key in keys})
    yield case("Partitioning", ("sre-partition-feats", feats, singles, sink, out / "parts"))

    inputs.write_pieces(out / "feats.scp", dict(zip(keys, keys)), len(keys), 36, bench.fresh(out / "narrow"))
    narrow, speakers = f"scp:{out}/narrow/feats.scp", out / "narrow/spk2utt"
    yield case("GLDS training", ("sre-train-glds", speakers, narrow, out / "glds"), flops=2 * 9139)
    yield case("GLDS expansion", ("sre-extract-vectors", out / "glds", narrow, sink), flops=2 * 9139)

    gaussians, backend, models = bench.size(256, 32), out / "gmm_ubm", f"scp:{out}/models.scp"
    bench.prepare("sre-make-gmm-backend", inputs.ubm(bench, gaussians), backend)
    command = "sre-enroll-models", backend, singles, feats, both(out / "models")
    yield case(f"MAP enrolment, {gaussians} Gaussians", command, flops=4 * 51 * gaussians)
    enrolled = keys[: bench.size(20, 2)]
    write_trials(out / "trials", inputs.all_trials(dict(zip(enrolled, enrolled)), dict(zip(keys, keys))))
    command = "sre-score-trials", backend, models, feats, out / "trials", out / "scores"
    flops = 51 * (4 * gaussians + 2 * 20 * len(enrolled))
    yield case(f"Top-20 scoring, {len(enrolled)} models a test", command, flops=flops)


def write_vectors(stem, count, dim):
    """Generated vectors, ten for each speaker, as a table and a data directory. Returns each id's speaker."""
    random, owners = (
        np.random.default_rng(0),
        {f"s{index // 10:06}-{index % 10}": index // 10 for index in range(count)},
    )
    voices = random.standard_normal((count // 10 + 1, dim), np.float32) / 2
    with TableWriter(both(stem), fingerprint_of("generated", dim)) as writer:
        for key, owner in owners.items():
            writer.write(key, voices[owner] + random.standard_normal(dim, np.float32))
    write_data_dir(stem, [Utterance(key, key[:-2], key, f"{key}.wav") for key in owners])
    return owners


def vectors(bench, times, out):
    wide, dim = bench.size(200, 20) * times, bench.size(12288, 100)
    write_vectors(out / "wide", wide, dim)
    case, lists = partial(Case, amount=wide, unit="vectors"), (out / "wide/spk2utt", f"scp:{out}/wide.scp")
    command = "sre-train-nap", "--corank=64", "--passes=5", *lists, out / "nap"
    yield case(f"NAP training, {dim} dimensions, corank 64", command, flops=5 * 4 * dim * 64)
    command = "sre-extract-vectors", out / "nap", lists[1], f"ark:{out}/out.ark"
    yield case("NAP projection", command, flops=4 * dim * 64, bytes=8 * dim)
    yield case("SVM Gram matrix (quadratic)", ("sre-make-svm-backend", *lists, out / "svm"), flops=wide * dim)

    count, dim = bench.size(600, 60) * times, bench.size(300, 20)
    owners, data, table = write_vectors(out / "narrow", count, dim), out / "narrow", f"scp:{out}/narrow.scp"
    case, lists = partial(Case, amount=count, unit="vectors", flops=2 * dim**2), (data / "spk2utt", table)
    command = "sre-train-fishvoice", *lists, out / "fishvoice"
    yield case(
        f"Fishvoice training, {dim} dimensions (quadratic)", command, flops=2 * dim * (count + count // 10 * dim)
    )
    yield case("Length normalisation", ("sre-normalize-length", table, f"ark:{out}/out.ark"), flops=0, bytes=8 * dim)
    for name in ("wccn", "lda", "plda"):
        yield case(f"{name.upper()} training", (f"sre-train-{name}", *lists, out / name))

    models = {key: owners[key] for key in list(owners)[: bench.size(200, 20)]}
    write_map(str(out / "singles"), dict(zip(models, models)))
    write_trials(out / "trials", inputs.all_trials(models, owners))
    bench.prepare("sre-enroll-models", out / "plda", out / "singles", table, both(out / "models"))
    case = partial(Case, amount=len(models) * count, unit="trials", bytes=60)
    scoring = out / "plda", f"scp:{out}/models.scp", table, out / "trials", out / "scores"
    yield case("PLDA scoring", ("sre-score-trials", *scoring), flops=4 * dim)
    size = bench.size(500, 50)
    for title, *options in (("TZ-norm", "--method=tz"), ("adaptive S-norm", "--method=s", f"--top={size // 2}")):
        bench.prepare("sre-make-cohort", *options, f"--size={size}", out / "plda", table, data, out / "cohort")
        command = "sre-score-trials", f"--cohort={out}/cohort", *scoring
        yield case(f"The same with {title}, a cohort of {size}", command, flops=4 * dim * (1 + size / len(models)))


def fusion(bench, times, out):
    def score_lists(name, tests):
        trials = inputs.all_trials(inputs.generated_ids("m", 40, 20), inputs.generated_ids("t", tests, 20))
        write_trials(out / name, trials)
        for seed in range(5):
            write_scores(out / f"{name}{seed}", trials, inputs.generated_scores(trials, seed) - 2 * trials.is_target)
        case = partial(Case, amount=len(trials), unit="trials", bytes=6 * 28)
        return case, out / name, [f"system{seed}={out}/{name}{seed}" for seed in range(5)]

    case, trials, systems = score_lists("long", bench.size(1000, 40) * times)
    yield case("Linear fusion of five systems, training", ("sre-train-fusion", trials, out / "linear", *systems))
    yield case("Linear fusion, applying", ("sre-apply-fusion", out / "linear", trials, out / "fused", *systems))
    yield case("Merging scores", ("sre-merge-scores", trials, out / "merged", out / "fused"), bytes=3 * 28)
    yield case("Identification", ("sre-evaluate-identification", trials, out / "fused"), bytes=2 * 28)
    yield case("DET plot", ("sre-plot-det", trials, out / "fused", out / "det.png"), bytes=2 * 28)
    case, trials, systems = score_lists("short", bench.size(80, 40) * times)
    command = "sre-train-fusion", "--method=mlp", trials, out / "mlp", *systems
    yield case("MLP fusion, training (the limit is for one gradient)", command, flops=6 * 600)


def lists(bench, times, out):
    count, source = bench.size(4000, 100) * times, read_data_dir(bench.data / "train")[0]
    names = [f"s{index // 10:06}-{index % 10}" for index in range(count)]
    data, copy = out / "data", out / "copy"
    write_data_dir(data, [replace(source, key=key, recording=key, speaker=key[:-2]) for key in names])
    size = sum(file.stat().st_size for file in data.iterdir()) / count
    commands = {
        "validate_data_dir.sh": (data,),
        "fix_data_dir.sh": (data,),
        "copy_data_dir.sh": ("--utt-prefix", "x", "--spk-prefix", "x", data, copy),
        "combine_data.sh": (out / "combined", data, copy),
        "subset_data_dir.sh": (data, count // 2, out / "subset"),
        "split_data.sh": (data, 4),
        "filter_scp.pl": (out / "subset/utt2spk", data / "utt2spk"),
        "split_scp.pl": (data / "wav.scp", out / "first.scp", out / "second.scp"),
        "utt2spk_to_spk2utt.pl": (data / "utt2spk",),
        "spk2utt_to_utt2spk.pl": (data / "spk2utt",),
    }
    for name, arguments in commands.items():
        yield Case(f"`{name}`", (ROOT / "utils" / name, *arguments), count, "utterances", bytes=size)


def start_up(bench):
    programs = sorted(Path(sys.executable).parent.glob("sre-*"))
    costs = {
        # The median of three, or the slowest program would be whichever the machine happened to disturb.
        path.name: sorted((bench.ours(path, "--help") for _ in range(3)), key=lambda cost: cost.seconds)[1]
        for path in inputs.spaced(programs, bench.size(len(programs), 3))
    }
    ranked = sorted(costs, key=lambda name: costs[name].seconds)
    for rank, name in (("median", ranked[len(ranked) // 2]), ("slowest", ranked[-1])):
        seconds, peak = costs[name].cells()
        yield f"`--help`, {rank} of {len(costs)}: `{name}`", "", seconds, "", "", peak, "", "", "0.3 s", "the target"


ROWS = {cases.__name__: partial(compare_sizes, cases) for cases in (audio, features, vectors, fusion, lists)}
ROWS["help"] = start_up
