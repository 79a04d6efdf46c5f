"""Which trials are single-channel, and which cross-channel."""

import numpy as np
import pytest

from sre.io.datadir import Utterance, write_data_dir
from sre.io.models import save_model
from sre.io.tables import TableWriter
from sre.io.trials import read_scored
from sre.models.backends.cosine import Cosine
from sre.models.transforms.chain import Transform
from sre.reporting.trial_set import read_trial_set

MODELS = {"landline": "landline", "unknown": ""}
TESTS = {"same": "landline", "other": "cellular", "a": "", "b": "", "c": ""}
BY_CHANNELS = {"landline other", "landline a", "landline b", "landline c", "unknown same", "unknown other"}


@pytest.fixture
def exp(tmp_path):
    (tmp_path / "vectors").mkdir()
    for phase in "dev", "eval":
        for name, channels in (f"{phase}_enroll", MODELS), (f"{phase}_test", TESTS):
            write_data_dir(tmp_path / name, [Utterance(k, k, k, "none.wav", channel=c) for k, c in channels.items()])
            table = tmp_path / "vectors" / name
            with TableWriter(f"ark,scp:{table}.ark,{table}.scp", "vectors") as writer:
                for key in channels:
                    writer.write(key, np.ones(2, np.float32))
        for name in "trials", "pairs":
            (tmp_path / f"{phase}_test" / name).write_text("".join(f"{m} {t} target\n" for m in MODELS for t in TESTS))
    (tmp_path / "cross").mkdir()
    save_model(tmp_path / "cross/final.mdl", Cosine(Transform((2,))), "vectors")
    return tmp_path


def names(trials):
    return {trials.name(row) for row in range(len(trials))}


def test_the_lists_decide_only_where_a_channel_is_unknown(shell, exp):
    def scored_as_cross():
        shell("steps/score.sh", "--nj", "1", "--route", "cross", exp, exp / "vectors", exp / "cross")
        return names(read_scored(exp / "cross/dev/1.scores")[0])

    assert scored_as_cross() == BY_CHANNELS
    (exp / "dev_test/trials_single").write_text("landline other\nlandline a\nunknown c\n")
    (exp / "dev_test/trials_cross").write_text("landline same\nunknown a\n")
    (exp / "dev_test/ident_cross").write_text("unknown b\nunknown c\n")
    assert scored_as_cross() == BY_CHANNELS - {"landline a"} | {"unknown a", "unknown b"}


def test_a_listed_cross_trial_is_not_reported_as_single(exp):
    (exp / "dev_test/trials_cross").write_text("unknown a target\n")
    trial_set = read_trial_set(exp / "dev_test", exp / "dev_enroll")
    single = trial_set.pairs.take(trial_set.conditions["single"].rows)
    assert names(single) == {"landline same", "unknown b", "unknown c"}


def test_a_trial_in_both_lists_is_refused(run, exp):
    for task in "single", "cross":
        (exp / f"dev_test/trials_{task}").write_text("unknown a\n")
    words = exp / "cross/final.mdl", "ark:unread", "ark:unread", exp / "dev_test/trials", "-"
    message = run.fails("score-trials", "--route=single", f"--test-data={exp}/dev_test", *words)
    assert "trials_single: 1 trial(s) are in trials_cross too" in message and "unknown a" in message
