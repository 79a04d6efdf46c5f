import itertools

import numpy as np
import pytest
from sklearn.svm import SVC

from sre.models.backends.svm import prepare_svm
from sre.models.transforms.chain import Transform
from sre.models.transforms.glds import fit_glds


def machine(background, cost=1000.0):
    speakers = [f"s{index // 2}" for index in range(len(background))]
    return prepare_svm(Transform(background.shape[1:]), background.astype("f4"), speakers, cost)


@pytest.mark.parametrize(
    ("count", "dim", "positives", "cost"), [(900, 600, 1, 1000), (500, 60, 3, 1000), (300, 4, 2, 5)]
)
def test_scores_match_scikit_learn(count, dim, positives, cost):
    random = np.random.default_rng(dim)
    background, own, tests = (3 + random.standard_normal((n, dim)) for n in (count, positives, 20))
    svm = machine(background, cost)
    oracle = SVC(kernel="linear", C=cost, class_weight={1: 1 / positives, -1: 1 / count}, tol=1e-7)
    oracle.fit(np.vstack([own, background]) * svm.scale, [1] * positives + [-1] * count)
    expected = oracle.decision_function(tests * svm.scale)
    np.testing.assert_allclose(svm.embed(tests) @ svm.enroll([own])[0], expected, atol=1e-3)


def test_a_cohort_model_is_not_trained_against_its_own_speaker():
    random = np.random.default_rng(1)
    background, tests = random.standard_normal((60, 80)), random.standard_normal((9, 80))
    named = machine(background).enroll_cohort([background[:1]], ["s0"])
    without = machine(background[2:]).enroll([background[:1]])
    np.testing.assert_allclose(tests @ (named - without)[0, :-1] + (named - without)[0, -1], 0, atol=1e-3)


def test_recordings_without_speech_count_for_nothing():
    random = np.random.default_rng(2)
    svm, voice, silence = machine(random.standard_normal((30, 40))), random.standard_normal(40), np.zeros(40)
    alone, mixed, silent = svm.enroll([[voice], [silence, voice], [silence]])
    np.testing.assert_allclose(alone, mixed, atol=1e-5)
    assert not silent.any() and not svm.embed([silence]).any()


def test_glds_matches_the_literal_expansion():
    random = np.random.default_rng(3)
    recordings = [random.standard_normal((n, 4)).astype("f4") for n in (700, 30)]
    recordings[0][:, 2] = recordings[1][:, 2] = 0

    def expand(frames):
        terms = np.column_stack([np.ones(len(frames)), frames])
        return np.array([terms[:, c].prod(axis=1) for c in itertools.combinations_with_replacement(range(5), 3)]).T

    r = (expand(np.vstack(recordings)) ** 2).mean(axis=0)
    expected = expand(recordings[1]).mean(axis=0) / np.sqrt(np.where(r > 0, r, 1))
    found = fit_glds(enumerate(recordings)).extract([recordings[1], np.empty((0, 0))])
    np.testing.assert_allclose(found, [expected, 0 * expected], atol=1e-5)


def test_36_features_expand_to_9139():
    assert len(fit_glds([("a", np.ones((2, 36), "f4"))]).scale) == 9139
