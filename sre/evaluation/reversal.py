"""Scores that run the wrong way, as distances do."""

import logging

import numpy as np

from sre.arrays import Floats, Mask
from sre.evaluation.metrics import Detection

log = logging.getLogger(__name__)

_SAMPLE_SIZE = 20000
NEGATE = "Higher must mean the same speaker: negate distances, or check that the labels are not swapped."


def reversal_notice(name: object, scores: Floats, is_target: Mask, advice: str = NEGATE) -> str:
    """A sentence if the scores look reversed, and otherwise none."""
    sampled = is_target.copy()  # Sorting all the nontargets of a long list would take as long as measuring it.
    sampled[np.random.default_rng(0).choice(len(scores), min(len(scores), _SAMPLE_SIZE), replace=False)] = True
    labels = is_target[sampled]
    if labels.all() or not labels.any() or not Detection(scores[sampled], labels).looks_reversed():
        return ""
    eer = 100 * Detection(-scores, is_target).eer()
    return f"The scores of {name} look reversed: targets score lower, and negated their EER is {eer:.2f}%. {advice}"


def warn_if_reversed(name: object, scores: Floats, is_target: Mask, advice: str = NEGATE) -> None:
    if notice := reversal_notice(name, scores, is_target, advice):
        log.warning("%s", notice)
