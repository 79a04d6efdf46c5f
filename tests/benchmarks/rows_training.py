"""Rows that train models: UBMs, JFA and SVMs."""

import sys
from functools import cache

import inputs
import numpy as np
from harness import HERE, comparison
from inputs import both, matrices

from sre.io.datadir import write_speaker_lists
from sre.io.lists import write_map
from sre.io.models import load_model
from sre.io.tables import open_table
from sre.io.trials import write_scores, write_trials
from sre.models.backends.svm import Svm
from sre.models.factors.jfa import Jfa
from sre.models.gmm.diagonal import DiagGmm

UBM_GAUSSIANS = 256
UBM_FRAMES = 150_000
PEER_UBM_ITERATIONS = 20  # As in Kaldi's recipes.
OUR_UBM_PASSES = (2, 4, 8, 16, 32)  # From the default upwards, until the peer's likelihood is reached.
LIKELIHOOD_TOLERANCE = 0.02  # Nats a frame.
JFA_RECORDINGS = 400
JFA_ITERATIONS = 3
JFA_RELEVANCE = 16


def sklearn(bench, *arguments):
    if not bench.with_sklearn:
        return None
    bench.prepare(sys.executable, "-c", "import sklearn.mixture, sklearn.svm")
    return bench.peer(sys.executable, HERE / "peer_sklearn.py", *arguments)


def ubm(bench):
    gaussians, out = bench.size(UBM_GAUSSIANS, 16), bench.fresh("ubm")
    feats = inputs.speech(bench) / "feats.scp"
    train, held_out = inputs.speakers_apart(bench, 0.1)

    def build(at):
        table, chosen, total = open_table(f"scp:{feats}"), [], 0
        for key in np.random.default_rng(0).permutation(list(train)).tolist():
            if total < bench.size(UBM_FRAMES, 20000):
                chosen.append(key)
                total += len(table[key])
        inputs.write_subset(feats, chosen, at / "feats.scp")
        np.save(at / "frames.npy", np.vstack(matrices(f"scp:{at}/feats.scp")))

    at = bench.cached("ubm_frames", build)
    count, dim = np.load(at / "frames.npy", mmap_mode="r").shape
    unseen = np.vstack(matrices(f"scp:{feats}", held_out))[::5].copy()

    def likelihood(weights, means, variances):
        return DiagGmm(weights, means, variances, exact=True).log_likelihoods(unseen).mean(dtype=float)

    def likelihood_of(path):
        gmm = load_model(path, DiagGmm).model
        return likelihood(gmm.weights, gmm.means, gmm.variances)

    @cache
    def ours(passes):
        options = f"--num-gauss={gaussians}", f"--num-iters={passes}"
        cost = bench.ours("sre-train-ubm", *options, f"scp:{at}/feats.scp", out / "ours.mdl")
        return cost, likelihood_of(out / "ours.mdl")

    def row(name, peer, goal):
        reaching = (passes for passes in OUR_UBM_PASSES if not peer or ours(passes)[1] >= goal - LIKELIHOOD_TOLERANCE)
        passes = next(reaching, None)
        cost, reached = ours(passes or OUR_UBM_PASSES[-1])
        check = f"held-out log-likelihood {reached:.3f} with `--num-iters={passes or OUR_UBM_PASSES[-1]}`"
        check += f"; the peer's {goal:.3f}" if peer else ""
        work = f"UBM training, {gaussians} x {dim}, {count:,} frames"
        return comparison(work, cost, f"{name}, {PEER_UBM_ITERATIONS} iterations", peer, 10, check, bool(passes))

    options = f"--num-gauss={gaussians}", f"--num-gauss-init={gaussians // 2}", f"--num-iters={PEER_UBM_ITERATIONS}"
    options += f"--num-frames={count}", "--num-threads=1"
    peer = bench.kaldi("gmm-global-init-from-feats", *options, f"scp:{at}/feats.scp", out / "kaldi.ubm")
    if peer:
        bench.prepare("sre-import-ubm", out / "kaldi.ubm", out / "kaldi.mdl")
    yield row("`gmm-global-init-from-feats`", peer, peer and likelihood_of(out / "kaldi.mdl"))
    peer = sklearn(bench, "ubm", at / "frames.npy", gaussians, PEER_UBM_ITERATIONS, out / "sklearn.npz")
    yield row("scikit-learn", peer, peer and likelihood(**np.load(out / "sklearn.npz")))


def jfa(bench):
    gaussians, rank_v, rank_u = bench.size(256, 16), bench.size(100, 2), bench.size(50, 2)
    train, held_out = inputs.speakers_apart(bench, 0.1)
    train = {key: train[key] for key in inputs.spaced(train, bench.size(JFA_RECORDINGS, 40))}
    out = bench.fresh("jfa")

    def build(at):
        inputs.write_subset(inputs.speech(bench) / "feats.scp", train | held_out, at / "feats.scp")
        bench.prepare("sre-compute-stats", inputs.ubm(bench, gaussians), f"scp:{at}/feats.scp", both(at / "stats"))
        write_speaker_lists(at, train)
        speakers = np.unique(list(train.values()), return_inverse=True)[1]
        np.savez(at / "stats.npz", records=matrices(f"scp:{at}/stats.scp", train), speakers=speakers)

    at = bench.cached("jfa", build)
    stats, listed = f"scp:{at}/stats.scp", at / "utt2spk"

    def held_out_eer(model):
        """Either side's matrices go through the same enrolment and scoring."""
        records, trials = matrices(stats, held_out), inputs.all_trials(held_out, held_out)
        rows, columns = model.enroll([[record] for record in records]), model.embed(records)
        scores = rows @ columns.T
        scores = (scores - scores.mean(axis=1, keepdims=True)) / scores.std(axis=1, keepdims=True)
        distinct = trials.model_index != trials.test_index
        write_trials(out / "trials", trials.take(distinct))
        write_scores(out / "scores", trials.take(distinct), scores.ravel()[distinct])
        return bench.eer(out / "trials", out / "scores")

    options = f"--rank-v={rank_v}", "--diagonal=trained", f"--relevance={JFA_RELEVANCE}"
    ours = bench.ours(
        "sre-train-jfa", *options, f"--num-iters={JFA_ITERATIONS}", stats, listed, out / "jfa.mdl", f"{listed}:{rank_u}"
    )
    eers, peer = [held_out_eer(load_model(out / "jfa.mdl", Jfa).model)], None
    if bench.bob_python:
        bench.prepare(bench.bob_python, "-c", "import bob.learn.em")
        arguments = at / "stats.npz", rank_v, rank_u, JFA_ITERATIONS, JFA_RELEVANCE, out / "bob.npz"
        peer = bench.peer(bench.bob_python, HERE / "peer_bob.py", *arguments)
        trained = np.load(out / "bob.npz")
        eers.append(held_out_eer(Jfa(*(trained[name].astype(np.float32) for name in "VUD"))))
    work = f"JFA training, {gaussians} x 51, ranks {rank_v} + {rank_u} and D, {len(train)} recordings"
    check = f"{JFA_ITERATIONS} EM passes a matrix; held-out EER " + " and ".join(f"{eer:.1f}%" for eer in eers)
    yield comparison(work, ours, "bob.learn.em", peer, 20, check, eers[0] <= eers[-1] + 2)


def svm(bench):
    counts = {"background": bench.size(4000, 100), "targets": bench.size(500, 10)}

    def build(at):
        for (name, count), utt2spk in zip(counts.items(), inputs.speakers_apart(bench, 0.15)):
            (at / name).mkdir()
            keys = inputs.write_pieces(inputs.speech(bench) / "feats.scp", utt2spk, count, 36, at / name)
        write_map(str(at / "models"), {key: key for key in keys})
        speakers, glds = at / "background/spk2utt", at / "glds.mdl"
        bench.prepare("sre-train-glds", speakers, f"scp:{at}/background/feats.scp", glds)
        tables = [word for name in counts for word in (f"scp:{at / name}/feats.scp", both(at / name))]
        bench.prepare("sre-extract-vectors", glds, *tables)
        bench.prepare("sre-make-svm-backend", speakers, f"scp:{at}/background.scp", at / "svm.mdl")
        model = load_model(at / "svm.mdl", Svm).model
        np.save(at / "gram.npy", model.gram)
        np.save(at / "background.npy", model.background)
        np.save(at / "targets.npy", (matrices(f"scp:{at}/targets.scp") - model.mean) * np.float32(model.scale))
        for name in counts:
            (at / name / "feats.ark").unlink()

    at, out = bench.cached("svm", build), bench.fresh("svm")
    model = load_model(at / "svm.mdl", Svm).model
    ours = bench.ours("sre-enroll-models", at / "svm.mdl", at / "models", f"scp:{at}/targets.scp", both(out / "ours"))
    tests = np.load(at / "targets.npy")
    peer = sklearn(bench, "svm", at, model.cost, out / "sklearn.npy")
    check, agreement = "", 1
    if peer:
        theirs, mine = np.load(out / "sklearn.npy"), np.array(matrices(f"scp:{out}/ours.scp"))
        our_scores = mine @ model.embed(matrices(f"scp:{at}/targets.scp")).T
        others = ~np.eye(len(tests), dtype=bool)
        agreement = inputs.correlation(our_scores[others], (theirs[:, :-1] @ tests.T + theirs[:, -1:])[others])
        check = f"scores correlate at {agreement:.5f}; both load the Gram matrix and collapse the models"
    work = f"{len(tests)} SVMs on a background of {len(model.gram)} GLDS vectors"
    stock = sklearn(bench, "svm", at, model.cost, out / "sklearn.npy", "checked")
    yield comparison(work, ours, "scikit-learn, precomputed kernel", stock, 5, check, agreement > 0.999)
    yield comparison("The same", ours, "scikit-learn without its input check", peer, 5, check, agreement > 0.999)
