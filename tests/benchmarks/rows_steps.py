"""Every step, and the programs that make corpora or use a packed system, on a tenth of the corpus and on all of it.

The models have the same sizes and the same speakers are enrolled in both runs, so only the recordings grow.
"""

from dataclasses import replace
from functools import partial

import inputs
from inputs import CSLP_CONF, NIST_CONF, STEPS
from rows_wide import Case, compare_sizes

from sre.io.datadir import by_speaker, read_data_dir, write_data_dir
from sre.io.trials import read_trials, write_trials

SETS = ("train", "dev_enroll", "dev_test", "eval_enroll", "eval_test")


def write_corpus(bench, share, out):
    """Whole training speakers, and evenly spaced tests. Returns the number of recordings."""
    sets = {name: read_data_dir(bench.data / name) for name in SETS}
    speakers = sorted({utterance.speaker for utterance in sets["train"]})
    chosen = set(inputs.spaced(speakers, bench.size(share * len(speakers), 12)))
    sets["train"] = [utterance for utterance in sets["train"] if utterance.speaker in chosen]
    for name in ("dev_test", "eval_test"):
        sets[name] = inputs.spaced(sets[name], bench.size(share * len(sets[name]), 40))
        trials, keys = read_trials(bench.data / name / "trials"), {utterance.key for utterance in sets[name]}
        (out / name).mkdir(parents=True)
        kept = [row for row, test in enumerate(trials.test_index) if trials.tests[test] in keys]
        write_trials(out / name / "trials", trials.take(kept))
    for name, utterances in sets.items():
        write_data_dir(out / name, utterances)
    bench.fill_page_cache(list(out.glob("*/wav.scp")))
    return sum(map(len, sets.values()))


def steps(bench, times, out):
    case = partial(Case, amount=write_corpus(bench, times / 10, out / "corpus"), unit="recordings")

    def step(name, *arguments, made=None):
        return case(f"`{name}.sh`", (STEPS / f"{name}.sh", *arguments), outputs=made or arguments[-1])

    data, feats, stats, factors, ubm = (out / name for name in ("data", "feats", "stats", "factors", "ubm/final.mdl"))
    mfcc, jfa, cohort = feats / "mfcc", out / "factor_analysis/final.mdl", ("--cohort-size", 100)
    yield step("prepare_data", out / "corpus", data)
    yield step("train_vad", data / "train_ubm", out / "vad")
    yield step("make_features", "--vad-model", out / "vad/final.mdl", data, feats, CSLP_CONF / "mfcc.conf", made=feats)
    sizes = out / "sizes"
    yield step("choose_sizes", NIST_CONF / "sizes", data, mfcc / "train.seconds", sizes / "sizes.tsv", made=sizes)
    yield step("train_ubm", mfcc / "train.scp", ubm.parent, f"{data}/train_ubm:256", made=ubm.parent)
    yield step("compute_stats", ubm, mfcc, stats)
    lists = data / "train_v", jfa.parent, f"{data}/train_u_tel:20"
    yield step("train_jfa", "--rank-v", 15, stats / "train.scp", *lists, made=jfa.parent)
    yield step("train_ivector_extractor", "--rank", 100, stats / "train.scp", data / "train_v", out / "extractor")
    yield step("apply_model", jfa, stats, factors)
    yield step("import_vectors", factors, out / "imported")
    yield step("subsystems/gmm_ubm", data, ubm, mfcc, out / "gmm_ubm")
    yield step("subsystems/glds", "--background-size", 150, *cohort, data, mfcc, out / "glds")
    yield step("subsystems/gsv", *cohort, data, ubm, stats, out / "gsv")
    yield step("subsystems/jfa", *cohort, data, jfa, stats, out / "jfa")
    yield step("subsystems/jsv", *cohort, data, ubm, jfa, factors, out / "jsv")
    for name in ("jsf", "fsh", "plda"):
        yield step(f"subsystems/{name}", *cohort, data, factors, out / name)
    options = "--gaussians", 64, "--rank", 20, *cohort, NIST_CONF / "final/prediction.gmm"
    yield step("subsystems/ssv", *options, data, mfcc, out / "ssv")

    systems = "jfa", "gsv", "ssv"
    yield step("collect_scores", out, "jfa", out / "jfa", made=out / "scores/jfa")
    for name in systems[1:]:
        bench.prepare(STEPS / "collect_scores.sh", out, name, out / name)
    yield step("fuse", "--side-info", mfcc, out, "final", *systems, made=out / "final")
    yield step("pack_system", out, out / "final/final.mdl", mfcc / "final.mdl", *systems, made=out / "system")
    yield replace(step("report", "--paper", "cslp2006", out, *systems, "final"), outputs=None)

    audio = [utterance.source for utterance in inputs.spaced(read_data_dir(data / "dev_test"), 4 * times)]
    case, system = partial(Case, amount=len(audio), unit="recordings"), (out / "system", out / "speakers")
    yield case("`sre-enroll`", ("sre-enroll", "--replace=true", *system, "speaker", *audio))
    yield case("`sre-identify`", ("sre-identify", *system, *audio))


def corpora(bench, times, out):
    train = {utterance.key: utterance for utterance in read_data_dir(bench.data / "train")}
    groups = [keys[:2] for keys in by_speaker({key: train[key].speaker for key in train}).values() if len(keys) > 1]
    rows = [f"{train[key].source},{train[key].speaker}\n" for keys in groups[: 25 * times] for key in keys]
    (out / "all.csv").write_text("".join(["path,speaker\n", *rows]))
    yield Case("`sre-prepare-corpus`", ("sre-prepare-corpus", out / "all.csv", out / "data"), len(rows), "recordings")
    (out / "some.csv").write_text("".join(["path,speaker\n", *rows[: len(rows) // 2]]))
    command = "sre-simulate-channels", out / "some.csv", out / "audio", out / "simulated.csv"
    yield Case("`sre-simulate-channels`", command, len(rows) // 2, "recordings", outputs=out / "audio")
    command = "sre-synthesise-voices", f"--part=1/{10 // times}", out / "voices", out / "voices.csv"
    yield Case("`sre-synthesise-voices`", command, 3 * 360 * times, "s of audio", outputs=out / "voices")


ROWS = {cases.__name__: partial(compare_sizes, cases) for cases in (steps, corpora)}
