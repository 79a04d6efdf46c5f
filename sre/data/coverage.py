"""What the training and development data lack for the evaluation."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from sre.conditions import TELEPHONE
from sre.data.sets import Sets
from sre.evaluation.persons import number_persons
from sre.io.trials import Trials

LEAST_DEV_SPEAKERS = 8
LEAST_EVAL_SPEAKERS = 8
LEAST_TRAIN_SPEAKERS = 16
# `tel` is any telephone, and training takes an unknown channel for a landline.
TRAINED_BY = {"landline": {"landline", "tel", ""}, "cellular": {"cellular", "tel"}, "tel": {*TELEPHONE, ""}}


def coverage_notices(
    sets: Sets, trials: Mapping[str, Trials], persons: Mapping[str, Mapping[str, str]]
) -> Iterator[str]:
    """`trials` and `persons` hold the main list and the id2person of dev and of eval."""
    if (speakers := len({u.speaker for u in sets["train"]})) < LEAST_TRAIN_SPEAKERS:
        yield (
            f"train has only {speakers} speaker(s), so the models know little of how voices differ and will often err "
            "on other people; a good recogniser needs hundreds"
        )
    if (speakers := _speakers_with_targets(trials["dev"], persons["dev"])) < LEAST_DEV_SPEAKERS:
        yield (
            f"dev has target trials of only {speakers} speaker(s), too few to calibrate, so likelihood ratios and "
            f"thresholds cannot be trusted; it needs at least {LEAST_DEV_SPEAKERS}, and better dozens"
        )
    if 0 < (speakers := _speakers_with_targets(trials["eval"], persons["eval"])) < LEAST_EVAL_SPEAKERS:
        yield (
            f"eval has target trials of only {speakers} speaker(s), so its error rates are mostly chance, even if they "
            "are 0, and do not rank the systems; that takes dozens"
        )
    trained = {u.channel for u in sets["train"]}
    evaluated = Counter(u.channel for name in ("eval_enroll", "eval_test") for u in sets[name] if u.channel)
    for channel, count in sorted(evaluated.items()):
        if not trained & TRAINED_BY.get(channel, {channel}):
            remedy = "add some, or name it in train/utt2channel" if "" in trained else "add some"
            yield (
                f"The channel {channel} has {count} recording(s) in eval but no training data, so expect more errors "
                f"on it; {remedy}"
            )


def _speakers_with_targets(trials: Trials, person_of: Mapping[str, str]) -> int:
    if trials.is_target is None or not trials.is_target.any():
        return 0
    targets = trials.take(trials.is_target)
    models, _ = number_persons(trials.models, trials.tests, targets.model_index, targets.test_index, person_of)
    return len(np.unique(models[targets.model_index]))
