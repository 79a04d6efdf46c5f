"""Inputs that several rows share, made from the corpus's training recordings."""

import numpy as np
from harness import ROOT

from sre.io.audio import probe_seconds
from sre.io.datadir import by_speaker, read_data_dir, write_data_dir, write_speaker_lists
from sre.io.fingerprints import table_fingerprint
from sre.io.lists import read_map, write_map
from sre.io.tables import TableWriter, read_table
from sre.io.trials import Trials

CSLP_CONF = ROOT / "egs/cslp2006/conf"
NIST_CONF = ROOT / "egs/nist2010/conf"
STEPS = ROOT / "steps"


def spaced(items, count):
    """Up to `count` items, evenly spaced."""
    items = list(items)
    count = min(count, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def both(stem):
    return f"ark,scp:{stem}.ark,{stem}.scp"


def write_subset(scp, keys, out):
    entries = read_map(str(scp), rest=True)
    write_map(str(out), {key: entries[key] for key in sorted(keys)})


def matrices(rspecifier, keys=None):
    return [array for _, array in read_table(rspecifier, keys=keys)]


def correlation(first, second):
    return np.corrcoef(np.ravel(first), np.ravel(second))[0, 1]


def hours(utterances):
    return sum(probe_seconds(utterance.source) for utterance in utterances) / 3600


def first_hours(bench, wanted):
    """The first training recordings that together last this long, or all of them."""
    chosen, total = [], 0
    for utterance in read_data_dir(bench.data / "train"):
        if total < wanted:
            chosen.append(utterance)
            total += hours([utterance])
    return chosen


def speech(bench):
    """A data directory `train`, and its 51-dimensional features in feats.scp."""

    def build(at):
        utterances = read_data_dir(bench.data / "train")
        write_data_dir(at / "train", utterances[: bench.size(len(utterances), 60)])
        bench.prepare(STEPS / "make_features.sh", "--sets", "train", at, at, NIST_CONF / "mfcc51.conf")
        spoken = [key for key, seconds in read_map(str(at / "mfcc51/train.seconds")).items() if float(seconds) >= 1]
        write_subset(at / "mfcc51/train.scp", spoken, at / "feats.scp")

    return bench.cached("speech", build)


def speakers_apart(bench, share):
    """Two utt2spk maps with no speaker in common; the second has about this share of the recordings."""
    at = speech(bench)
    spoken = read_map(str(at / "feats.scp"), rest=True)
    utt2spk = {key: speaker for key, speaker in read_map(str(at / "train/utt2spk")).items() if key in spoken}
    groups = list(by_speaker(utt2spk).values())
    held_out = set()
    for count, index in enumerate(np.random.default_rng(0).permutation(len(groups))):
        if len(held_out) < share * len(utt2spk) or count < 2:
            held_out.update(groups[index])
    return [{key: speaker for key, speaker in utt2spk.items() if (key in held_out) == side} for side in (False, True)]


def ubm(bench, gaussians):
    """A quickly trained UBM, for rows that only apply it."""
    feats = speech(bench) / "feats.scp"

    def build(at):
        options = f"--num-gauss={gaussians}", "--num-iters=0", "--num-threads=2"
        bench.prepare("sre-train-ubm", *options, f"scp:{feats}", at / "final.mdl")

    return bench.cached(f"ubm{gaussians}", build) / "final.mdl"


def write_pieces(feats, utt2spk, count, columns, at):
    """`count` pieces of the recordings' first columns, as feats.scp with speaker lists."""
    parts, owners = -(-count // len(utt2spk)), {}
    with TableWriter(both(at / "feats"), table_fingerprint(f"scp:{feats}")) as writer:
        for key, frames in read_table(f"scp:{feats}", keys=utt2spk):
            for number, piece in enumerate(np.array_split(frames[:, :columns], parts)):
                if len(owners) < count:
                    owners[f"{key}-{number:03}"] = utt2spk[key]
                    writer.write(f"{key}-{number:03}", np.ascontiguousarray(piece))
    write_speaker_lists(at, owners)
    return owners


def all_trials(models, tests):
    """Every model against every test. Both map ids to persons."""
    model_index, test_index = np.indices((len(models), len(tests)), np.int32).reshape(2, -1)
    same = np.equal.outer(np.array(list(models.values())), np.array(list(tests.values())))
    return Trials(list(models), list(tests), model_index, test_index, same.ravel())


def generated_ids(prefix, count, persons):
    return {f"{prefix}{number:07}": number % persons for number in range(count)}


def generated_scores(trials, seed):
    return np.random.default_rng(seed).standard_normal(len(trials), np.float32) + 3 * trials.is_target.astype("f")


def vad_model(bench):
    def build(at):
        bench.prepare("sre-train-vad", "--max-utterances=40", bench.data / "train", at / "final.mdl")

    return bench.cached("vad", build) / "final.mdl"


def front_end(bench, conf):
    def build(at):
        model = [f"--vad-model={vad_model(bench)}"] * ("--vad=gmm" in conf.read_text())
        bench.prepare("sre-make-front-end", f"--config={conf}", *model, at / "final.mdl")

    return bench.cached(f"front_end_{conf.stem}", build) / "final.mdl"
