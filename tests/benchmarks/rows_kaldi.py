"""Rows against single programs of Kaldi: cepstra, statistics, factors and metrics."""

import json
import struct
from functools import cache, partial

import inputs
import numpy as np
import pyarrow
import pyarrow.csv
from harness import at_once, comparison
from inputs import both, correlation, matrices

from sre.io.datadir import write_data_dir
from sre.io.lists import read_map
from sre.io.models import load_model, save_model
from sre.io.trials import write_scores, write_trials
from sre.models.factors.ivector import IvectorExtractor
from sre.models.gmm.diagonal import DiagGmm

PRIOR_OFFSET = 100.0  # Kaldi's own.
AT_ONCE = "; on each side, extraction and the EM pass ran at once, on a core each"


def cepstra(bench, kind):
    utterances = inputs.first_hours(bench, 10 * bench.scale)
    wav = bench.cached("ten_hours", lambda at: write_data_dir(at, utterances)) / "wav.scp"
    out = bench.fresh(kind)
    arguments = "--sample-frequency=8000", "--dither=0", f"scp:{wav}"
    ours = bench.ours(f"sre-compute-{kind}", *arguments, both(out / "ours"))
    peer = bench.kaldi(f"compute-{kind}-feats", *arguments, both(out / "kaldi"))
    check, error = "", 0
    if peer:
        keys = [utterance.key for utterance in inputs.spaced(utterances, 50)]
        first, second = (np.vstack(matrices(f"scp:{out / side}.scp", keys)) for side in ("ours", "kaldi"))
        error = np.abs(first - second).max()
        check = f"largest difference {error:.1e} in {len(keys)} recordings"
    bench.fresh(kind)
    work = f"{kind.upper()}, {inputs.hours(utterances):.1f} hours"
    yield comparison(work, ours, f"`compute-{kind}-feats`", peer, 3, check, error < 0.01)


class Factors:
    """The rows for statistics, extraction and EM share their recordings, their model and their measurements."""

    def __init__(self, bench):
        self.bench, self.out, self.rank = bench, bench.fresh("factors"), bench.size(300, 10)
        self.ubm_path = inputs.ubm(bench, bench.size(2048, 32))
        self.ubm = load_model(self.ubm_path, DiagGmm)
        self.at = bench.cached("factors", self._build)
        self.feats, self.stats = f"scp:{self.at}/feats.scp", f"scp:{self.out}/stats.scp"
        self.keys = list(read_map(self.feats.removeprefix("scp:"), rest=True))
        self.sizes = "{} x {}".format(*self.ubm.model.means.shape)
        self.our_stats = bench.ours("sre-compute-stats", self.ubm_path, self.feats, both(self.out / "stats"))
        pruning = "--n=20", "--min-post=0.025"
        self.kaldi_posteriors = bench.kaldi(
            "gmm-global-get-post", *pruning, self.at / "kaldi.ubm", self.feats, both(self.out / "post")
        )
        self.kaldi_tables = self.at / "kaldi.ie", self.feats, f"ark,s,cs:{self.out}/post.ark"
        self._costs = {}

    def _build(self, at):
        feats = inputs.speech(self.bench) / "feats.scp"
        keys = inputs.spaced(read_map(str(feats), rest=True), self.bench.size(1000, 30))
        inputs.write_subset(feats, keys, at / "feats.scp")
        self.bench.prepare("sre-export-ubm", self.ubm_path, at / "kaldi.ubm")
        # One random extractor in both forms; its values do not affect the time. Kaldi keeps the means in column 0.
        gmm = self.ubm.model
        deviations = np.sqrt(gmm.variances)
        loading = 0.02 * np.random.default_rng(0).standard_normal((*gmm.means.shape, self.rank), np.float32)
        loading[:, :, 0] = gmm.means / deviations / PRIOR_OFFSET
        save_model(at / "extractor.mdl", IvectorExtractor(loading), self.ubm.fingerprint)
        write_kaldi_extractor(at / "kaldi.ie", gmm, loading * deviations[:, :, None])

    def _em_state(self, at):
        """A training that is past its randomised start, so that the next pass is one of EM."""
        state, sums = at / "state", at / "sums"
        self.bench.prepare(
            "sre-init-ivector-extractor", f"--rank={self.rank}", "--num-start-iters=1", self.stats, state
        )
        self.bench.prepare("sre-acc-factor-stats", state, self.stats, sums)
        self.bench.prepare("sre-est-factors", state, state, at / "unused.mdl", sums)
        sums.unlink()

    def _calls(self, name):
        """Ours and Kaldi's, with Kaldi's diagnostics and variance statistics switched off."""
        bench, out, tables = self.bench, self.out, self.kaldi_tables
        if name == "extract":
            ours = "sre-extract-vectors", self.at / "extractor.mdl", self.stats, f"ark:{out}/ours.iv"
            peer = "ivector-extract", "--compute-objf-change=false", *tables, f"ark:{out}/kaldi.iv"
        else:
            ours = "sre-acc-factor-stats", bench.cached("em", self._em_state) / "state", self.stats, out / "ours.acc"
            options = "--compute-auxf=false", "--update-variances=false"
            peer = "ivector-extractor-acc-stats", *options, *tables, out / "kaldi.acc"
        return partial(bench.ours, *ours), partial(bench.kaldi, *peer)

    def costs(self, name):
        if not self.bench.side_by_side:
            return [call() for call in self._calls(name)]
        if not self._costs:
            ours, peers = (at_once(*calls) for calls in zip(self._calls("extract"), self._calls("em")))
            self._costs = dict(zip(("extract", "em"), zip(ours, peers)))
        return self._costs[name]

    def kaldi_statistics(self, keys):
        """What Kaldi's posteriors give for these recordings, in our form."""
        gmm, scp = self.ubm.model, self.out / "some_post.scp"
        inputs.write_subset(self.out / "post.scp", keys, scp)
        dense = f"ark:{self.out}/dense.ark"
        self.bench.prepare("post-to-feats", f"--post-dim={gmm.num_gauss}", f"scp:{scp}", dense)
        for posteriors, frames in zip(matrices(dense), matrices(self.feats, keys)):
            counts = posteriors.sum(axis=0)[:, None]
            yield np.hstack([counts, (posteriors.T @ frames - counts * gmm.means) / np.sqrt(gmm.variances)])


def write_kaldi_extractor(path, gmm, projections):
    def sizes(*values):
        return b"".join(struct.pack("<bi", 4, value) for value in values)

    def doubles(array):
        return array.astype("<f8").tobytes()

    lower = np.tril_indices(gmm.input_dim)
    with open(path, "wb") as file:
        file.write(b"\0B<IvectorExtractor> <w> DM " + sizes(0, 0))
        file.write(b"<w_vec> DV " + sizes(gmm.num_gauss) + doubles(gmm.weights) + b"<M> " + sizes(gmm.num_gauss))
        for projection in projections:
            file.write(b"DM " + sizes(*projection.shape) + doubles(projection))
        file.write(b"<SigmaInv> ")
        for variances in gmm.variances:
            file.write(b"DP " + sizes(gmm.input_dim) + doubles(np.diag(1 / variances)[lower]))
        file.write(b"<IvectorOffset> " + struct.pack("<bd", 8, PRIOR_OFFSET) + b"</IvectorExtractor> ")


factors = cache(Factors)


def statistics(bench):
    job = factors(bench)
    frames = sum(len(matrix) for matrix in matrices(job.feats))
    check, agreement = "", 1
    if job.kaldi_posteriors:
        keys = inputs.spaced(job.keys, 5)
        agreement = correlation(matrices(job.stats, keys), list(job.kaldi_statistics(keys)))
        check = f"statistics correlate at {agreement:.4f}; Kaldi stops at the posteriors"
    work = f"Posteriors and statistics, {job.sizes}, {frames / 360000:.1f} hours of speech"
    yield comparison(work, job.our_stats, "`gmm-global-get-post`", job.kaldi_posteriors, 3, check, agreement > 0.95)


def extraction(bench):
    job = factors(bench)
    ours, peer = job.costs("extract")
    check, agreement = "", 1
    if peer:
        agreement = correlation(matrices(f"ark:{job.out}/ours.iv"), matrices(f"ark:{job.out}/kaldi.iv"))
        check = f"i-vectors correlate at {agreement:.4f}" + AT_ONCE * bench.side_by_side
    work = f"Factor extraction, {job.sizes}, rank {job.rank}, {len(job.keys)} recordings, from features"
    direct = bench.ours(
        "sre-extract-vectors", f"--ubm={job.ubm_path}", job.at / "extractor.mdl", job.feats, f"ark:{job.out}/direct.iv"
    )
    error = np.abs(np.subtract(*(matrices(f"ark:{job.out}/{name}.iv") for name in ("ours", "direct")))).max()
    same_job = agreement > 0.95 and error < 1e-4
    stock = bench.kaldi("ivector-extract", *job.kaldi_tables, "ark:/dev/null")
    peers = {"`ivector-extract`": stock, "`ivector-extract` without its diagnostic": peer}
    for title, (name, cost) in zip((work, "The same"), peers.items()):
        total = cost and job.kaldi_posteriors + cost
        yield comparison(title, direct, f"`gmm-global-get-post`, {name}", total, 10, check, same_job)
    for title, (name, cost) in zip(("The same from stored statistics", "The same"), peers.items()):
        yield comparison(title, ours, name, cost, 20, check, same_job)


def em_pass(bench):
    job = factors(bench)
    ours, peer = job.costs("em")
    check = "same recordings and rank; means only; Kaldi reads features and posteriors" + AT_ONCE * bench.side_by_side
    for name in ("ours.acc", "kaldi.acc"):
        (job.out / name).unlink(missing_ok=True)
    work = f"One extractor EM pass, {job.sizes}, rank {job.rank}, {len(job.keys)} recordings"
    yield comparison(
        work, ours, "`ivector-extractor-acc-stats` without its diagnostic", peer, 10, check if peer else ""
    )


def metrics(bench):
    models, tests = bench.size(2500, 50), 4000

    def build(at):
        trials = inputs.all_trials(inputs.generated_ids("model", models, 50), inputs.generated_ids("test", tests, 50))
        scores = inputs.generated_scores(trials, 0)
        write_trials(at / "trials", trials)
        write_scores(at / "scores", trials, scores)
        by_test = np.arange(len(trials)).reshape(models, tests).T.ravel()
        write_scores(at / "reordered", trials.take(by_test), scores[by_test])
        labels = pyarrow.array(["nontarget", "target"]).take(trials.is_target.astype(np.int8))
        options = pyarrow.csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
        pyarrow.csv.write_csv(pyarrow.table({"score": scores, "label": labels}), at / "joined", options)

    at = bench.cached("trials", build)
    peer = bench.kaldi("compute-eer", at / "joined")
    works = {
        "scores": f"{models * tests / 1e6:g} million generated trials: read, join and every metric",
        "reordered": "The same with the scores in another order",
    }
    for name, work in works.items():
        ours = bench.ours("sre-evaluate", "--json=true", "--intervals=false", at / "trials", at / name)
        eers = [json.loads(ours.output)["eer"], *([float(peer.output)] if peer else [])]
        check = "EER " + " and ".join(f"{eer:.2f}%" for eer in eers)
        yield comparison(work, ours, "`compute-eer`, given joined input", peer, 1, check, np.ptp(eers) < 0.2)
