import numpy as np
import pytest

from sre.conditions import Traits, common_channel, on_route
from sre.models.backends.cosine import Cosine
from sre.models.transforms.chain import Transform, unit_length
from sre.scoring.cohort import LEAST_MATCHED, Cohort, Members, matched
from sre.scoring.scorer import Scorer

RANDOM = np.random.default_rng(0)
KINDS = [(channel, gender) for channel in ("tel", "mic") for gender in "mf"]


def side(copies, kinds=KINDS):
    return Members(unit_length(RANDOM.normal(0.2, size=(copies * len(kinds), 9))), Traits.named(*zip(*kinds * copies)))


COHORT_MODELS, IMPOSTORS, MODELS, TESTS = side(32), side(33), side(1, [*KINDS, ("", "")]), side(1, [*KINDS, ("", "f")])
SAME = RANDOM.random((128, 132)) < 0.05


def literal(method, top, m, t):
    """One trial's normalised score, straight from the definitions."""

    def like(members, gender, group):
        sides = members.sides
        return [k for k in range(len(sides)) if gender in (0, sides.gender[k]) and group in (0, sides.group[k])]

    def standardise(score, cohort_scores):
        cohort_scores = np.sort(cohort_scores)[-top:]
        return (score - np.mean(cohort_scores)) / np.std(cohort_scores)

    def z(model, gender, score, own=None):
        members = [k for k in like(IMPOSTORS, gender, TESTS.sides.group[t]) if own is None or not SAME[own, k]]
        scores = [model @ IMPOSTORS.rows[k] for k in members]
        if method == "tz":
            scores = [t_(IMPOSTORS.rows[k], IMPOSTORS.sides.gender[k], s, k) for k, s in zip(members, scores)]
        return standardise(score, scores)

    def t_(test, gender, score, own=None):
        members = [k for k in like(COHORT_MODELS, gender, MODELS.sides.group[m]) if own is None or not SAME[k, own]]
        scores = [COHORT_MODELS.rows[k] @ test for k in members]
        if method == "zt":
            scores = [z(COHORT_MODELS.rows[k], COHORT_MODELS.sides.gender[k], s, k) for k, s in zip(members, scores)]
        return standardise(score, scores)

    norms = {
        "z": lambda score: z(MODELS.rows[m], MODELS.sides.gender[m], score),
        "t": lambda score: t_(TESTS.rows[t], TESTS.sides.gender[t], score),
    }
    score = MODELS.rows[m] @ TESTS.rows[t]
    if method == "s":
        return (norms["z"](score) + norms["t"](score)) / 2
    for letter in method:
        score = norms[letter](score)
    return score


@pytest.mark.parametrize(("method", "top"), [("z", 0), ("t", 0), ("zt", 0), ("tz", 0), ("s", 0), ("s", 10)])
def test_each_method_matches_its_definition(method, top):
    cohort = Cohort(method, top, COHORT_MODELS, IMPOSTORS).with_inner_moments(SAME)
    m, t = np.array([0, 1, 2, 3, 4, 0]), np.array([2, 1, 0, 4, 3, 1])
    found = Scorer(Cosine(Transform((9,))), MODELS.rows, MODELS.sides, cohort).score(TESTS.rows, TESTS.sides, m, t)
    np.testing.assert_allclose(found, [literal(method, top, *pair) for pair in zip(m, t)], atol=1e-4)


def test_no_speech_scores_zero_after_normalisation():
    rows, sides = np.vstack([np.zeros(9), MODELS.rows[0]]), MODELS.sides.take([0, 0])
    scorer = Scorer(Cosine(Transform((9,))), rows, sides, Cohort("s", 0, COHORT_MODELS, None))
    scores = scorer.score(rows, sides, np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]))
    assert list(scores[:3]) == [0, 0, 0] and scores[3] > 1


def test_too_small_a_match_gives_way_to_a_wider_one():
    members = Traits.named(["tel"] * 40 + ["mic"] * (LEAST_MATCHED - 1), ["m"] * (39 + LEAST_MATCHED))
    assert [matched(members, 2, group).sum() for group in (1, 2)] == [40, len(members)]


def test_routes():
    models = Traits.named(["landline", "landline", "mic", "", "tel"], ["m", "f", "f", "", "f"])
    tests = Traits.named(["landline", "cellular", "interview", "", "mic"], [""] * 5)
    expected = {"single": [0, 3], "cross": [1, 2, 4], "telephone": [0, 1], "microphone": [2], "female+telephone": [1]}
    assert {route: list(np.flatnonzero(on_route(route, models, tests))) for route in expected} == expected
    assert [common_channel(c) for c in (["mic"], ["landline", "cellular"], ["tel", "mic"])] == ["mic", "tel", ""]
