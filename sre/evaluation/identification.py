"""Open-set identification: name each test's best model, or answer that the speaker is unknown."""

import numpy as np

from sre.arrays import Floats, Ints, Mask


class Identification:
    """The figures of one identification list, as fractions of its tests.

    Ties count as the mean over every way of breaking them, so the order of the trials never matters.
    """

    def __init__(self, scores: Floats, is_target: Mask, test_index: Ints) -> None:
        listed = np.bincount(test_index) > 0
        best = np.full(len(listed), -np.inf)
        np.maximum.at(best, test_index, scores)
        winners = scores == best[test_index]
        right = np.bincount(test_index[winners & is_target], minlength=len(listed))
        self.best_scores = best[listed]
        self.rightly_named = right[listed] / np.bincount(test_index[winners])[listed]
        self.unknown = np.bincount(test_index[is_target], minlength=len(listed))[listed] == 0

    def rank_and_prune(self) -> float:
        """The rate of correct answers when the upper half of the tests, by best score, is accepted."""
        quota = len(self.best_scores) // 2
        cut = np.sort(self.best_scores)[-quota - 1]
        above, tied = self.best_scores > cut, self.best_scores == cut
        return self._rate(above + tied * (quota - above.sum()) / tied.sum())

    def at_threshold(self, threshold: float) -> float:
        """The rate of correct answers when a best score of at least the threshold is accepted."""
        return self._rate((self.best_scores >= threshold).astype(float))

    def best_threshold(self) -> float:
        """The threshold with the most correct answers, midway between the best scores on either side of it."""
        levels, level_of = np.unique(self.best_scores, return_inverse=True)
        gain_by_rejecting = np.append(0, np.cumsum(np.bincount(level_of, self.unknown - self.rightly_named)))
        thresholds = np.concatenate([[levels[0] - 1], (levels[:-1] + levels[1:]) / 2, [levels[-1] + 1]])
        return float(thresholds[np.argmax(gain_by_rejecting.round(9))])

    def _rate(self, accepted: Floats) -> float:
        return float(np.mean(accepted * self.rightly_named + (1 - accepted) * self.unknown))
