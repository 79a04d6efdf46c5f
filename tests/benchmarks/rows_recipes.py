"""Whole systems on two cores, against one run of the Kaldi baseline. Their experiments stay in <work>/exp."""

from functools import cache

import inputs
from harness import CORES, HERE, ROOT, comparison

from sre.io.datadir import read_data_dir, write_data_dir
from sre.io.trials import read_trials, write_trials

TWO_CORES = CORES[:2]


@cache
def corpus(bench):
    """The corpus, or below full scale a part of it; its audio is brought into the page cache."""

    def build(at):
        def subset(name, least):
            utterances = read_data_dir(bench.data / name)
            count = bench.size(len(utterances), least)
            chosen = utterances[:count] if name == "train" else inputs.spaced(utterances, count)
            write_data_dir(at / name, chosen)
            return chosen

        subset("train", 150)
        for part in ("dev", "eval"):
            models = {utterance.speaker for utterance in subset(f"{part}_enroll", 24)}
            tests = {utterance.key for utterance in subset(f"{part}_test", 60)}
            trials = read_trials(bench.data / f"{part}_test/trials")
            pairs = zip(trials.model_index, trials.test_index)
            kept = [row for row, (m, t) in enumerate(pairs) if trials.models[m] in models and trials.tests[t] in tests]
            write_trials(at / f"{part}_test/trials", trials.take(kept))

    data = bench.data if bench.scale >= 1 else bench.cached("corpus", build)
    bench.fill_page_cache(list(data.glob("*/wav.scp")))
    return data


def ivector_sizes(bench):
    return bench.size(512, 16), bench.size(200, 8), bench.size(150, 5)


def dev_eer(bench, scores):
    return f"{bench.eer(corpus(bench) / 'dev_test/trials', scores):.2f}%"


@cache
def baseline(bench):
    if not (bench.baseline and bench.kaldi_bin):
        return None, ""
    exp = bench.fresh("exp/baseline")
    cost = bench.peer("env", "NJ=2", "bash", bench.baseline, corpus(bench), exp, *ivector_sizes(bench), cores=TWO_CORES)
    return cost, f"; the baseline's {dev_eer(bench, exp / 'dev.scores')}"


def row(bench, work, ours, scores, target):
    peer, peer_eer = baseline(bench)
    check = f"dev EER of `{scores.parent.name}`: {dev_eer(bench, scores)}{peer_eer}"
    return comparison(f"{work}; two jobs", ours, "the Kaldi baseline", peer, target, check)


def ivector(bench):
    exp, sizes = bench.work / "exp/ivector", ivector_sizes(bench)
    ours = bench.ours(HERE / "ivector_steps.sh", corpus(bench), exp, *sizes, cores=TWO_CORES, outputs=exp)
    work = "The i-vector system, audio to scores: {} Gaussians, rank {}, LDA to {}".format(*sizes)
    yield row(bench, work, ours, exp / "scores/ivector/dev.scores", 6)


def recipe(bench, name):
    script, exp = ROOT / "egs" / name / "run.sh", bench.fresh(f"exp/{name}")
    if bench.scale >= 1:  # Below that, a repeated run is the cheaper warm-up.
        bench.prepare(script, "--corpus-options", "--size tiny", "--exp", exp)
    ours = bench.ours(script, "--data", corpus(bench), "--exp", exp, "--nj", 2, cores=TWO_CORES, outputs=exp)
    yield row(bench, f"The {name} recipe, every subsystem", ours, exp / "scores/fusion/dev.scores", 1.5)
