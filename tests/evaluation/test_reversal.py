import json

import numpy as np
import pytest

from sre.evaluation import Detection


@pytest.mark.parametrize("count", [10, 100, 10000])
def test_only_clearly_lower_targets_look_reversed(count):
    is_target = np.arange(2 * count) < count
    noise = np.random.default_rng(0).normal(size=2 * count)
    assert Detection(noise - 3 * is_target, is_target).looks_reversed()
    for scores in noise, -noise, noise + is_target, np.zeros(2 * count):
        assert not Detection(scores, is_target).looks_reversed()


def test_every_program_that_measures_says_so(run, tmp_path):
    key, scores = tmp_path / "key", tmp_path / "scores"
    key.write_text("".join(f"m t{n} {'non' * (n % 2)}target\n" for n in range(6)))
    scores.write_text("".join(f"m t{n} {n % 2 + n / 10}\n" for n in range(6)))
    for name, *more in ["evaluate"], ["evaluate-identification"], ["plot-det", tmp_path / "det.svg"]:
        assert "look reversed: targets score lower, and negated their EER is 0.00%" in run(name, key, scores, *more).err
    figures = json.loads(run("evaluate", "--json", key, scores).out)
    assert figures["looks_reversed"] and figures["eer"] == 50
