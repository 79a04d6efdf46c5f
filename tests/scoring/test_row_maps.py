from dataclasses import replace

import numpy as np
import pytest

from sre.conditions import Traits
from sre.evaluation import SRE08, Detection
from sre.models.backends.cosine import Cosine
from sre.models.transforms.chain import Transform, unit_length
from sre.scoring.cohort import Cohort, Members
from sre.scoring.development import Development, Evidence
from sre.scoring.fusion import Fusion
from sre.scoring.linear_fusion import LinearFusion
from sre.scoring.recalibration import lowered, recalibrated
from sre.scoring.row_maps import AdaptedBackend, fit_adaptation
from sre.scoring.scorer import Scorer

DIM, PEOPLE, EACH = 400, 20, 6
BACKEND = Cosine(Transform((DIM,)))


def unknown(count):
    return Traits.named([""] * count, [""] * count)


@pytest.fixture
def domain():
    """A cohort, and draw(voices) for recordings with an offset and two directions of their own."""
    rng = np.random.default_rng(0)
    offset, *directions = rng.standard_normal((3, DIM))
    cohort = Cohort("s", 50, Members(unit_length(rng.standard_normal((300, DIM), np.float32)), unknown(300)), None)

    def draw(voices):
        rows = voices.repeat(EACH, axis=0)
        rows = rows + 1.5 * rng.standard_normal(rows.shape) + offset + rng.standard_normal((len(rows), 2)) @ directions
        return unit_length(rows.astype(np.float32))

    return cohort, draw, rng.standard_normal((2, PEOPLE, DIM))


def trials_of(backend, cohort, rows):
    models, tests = np.triu_indices(len(rows), 1)
    scorer = Scorer(backend, backend.enroll(rows[:, None]), unknown(len(rows)), cohort)
    return scorer.score(rows, unknown(len(rows)), models, tests), models // EACH == tests // EACH


def test_adaptation_helps_strangers_and_those_it_learnt_from_alike(domain):
    cohort, draw, (known, strangers) = domain
    own = draw(known)
    adaptation = fit_adaptation(BACKEND, cohort, own, own, unknown(len(own)), np.arange(len(own)) // EACH)
    adapted, means = (AdaptedBackend(BACKEND, adaptation), adaptation.extended(cohort)), []
    for voices in known, strangers:
        rows = draw(voices)
        (before, is_target), (after, _) = trials_of(BACKEND, cohort, rows), trials_of(*adapted, rows)
        assert Detection(after, is_target).eer() < 0.3 * Detection(before, is_target).eer()
        means.append(after[is_target].mean())
    assert means[0] > 0.7 * means[1]
    assert not adapted[0].embed(np.zeros((1, DIM))).any()


def test_chance_is_not_taken_for_an_offset(domain):
    cohort, _, (known, _) = domain
    rows = unit_length(known.astype(np.float32))
    offset = fit_adaptation(BACKEND, cohort, rows, rows, unknown(PEOPLE), np.arange(PEOPLE)).models.offset
    assert np.linalg.norm(offset) < 0.2 * np.linalg.norm(rows.mean(axis=0))


def distorted_trials(scale, shift, targets):
    """True ratios are N(+-6, 12). Returns the identity fusion, and trials whose scores are scale llr + shift."""
    rng, count = np.random.default_rng(0), 40000
    is_target = np.arange(count) < targets
    llrs = np.where(is_target, 6, -6) + np.sqrt(12) * rng.standard_normal(count)
    evidence = Evidence((scale * llrs + shift)[:, None], unknown(count), unknown(count), np.zeros((count, 2)))
    fusion = Fusion(("a",), ("all",), (LinearFusion(np.ones(1), 0.0),), (), np.zeros((1, 0)), False, False)
    return fusion, Development(evidence, is_target, rng.integers(200, size=(count, 2)), np.ones(count))


def test_recalibration_undoes_a_scale_and_a_shift():
    fusion = recalibrated(*distorted_trials(2, 5, 10000))
    assert (fusion.scale, fusion.shift) == pytest.approx((0.5, -2.5), rel=0.06)


def test_without_labels_ratios_fall_until_few_impostors_pass_and_never_rise():
    fusion, trials = distorted_trials(1, 6, 0)
    assert 0.005 < np.mean(lowered(fusion, trials).llrs(trials.evidence) >= SRE08.threshold) < 0.015
    assert lowered(*distorted_trials(0.5, -3, 0)).scale == 1 and lowered(*distorted_trials(0.5, -3, 0)).shift == 0


def test_each_side_of_unknown_gender_loses_half_of_the_pooled_lift():
    fusion = replace(distorted_trials(1, 0, 0)[0], pooled_lift=0.4)
    models, tests = (Traits.named([""] * 3, genders) for genders in (["m", "m", ""], ["m", "", ""]))
    assert fusion.fuse(np.full((3, 1), 3.0), models, tests) == pytest.approx([3, 2.8, 2.6])
