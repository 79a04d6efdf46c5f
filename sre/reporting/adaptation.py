"""What sre-adapt-system prints."""

import numpy as np

from sre.arrays import Floats, Mask
from sre.evaluation import SRE08, Detection
from sre.reporting.text_tables import Table
from sre.system.adaptation import Outcome

ENOUGH_PERSONS = 15


def describe_outcome(outcome: Outcome, pieces: int, labelled: bool) -> str:
    is_target = outcome.trials.is_target
    header = ["", "Impostors accepted (%)", *["Targets accepted (%)", "EER (%)", "Cllr", "minCllr"] * labelled]
    rows = [
        [name, *_figures(llrs, is_target, labelled)]
        for name, llrs in (("Before", outcome.before), ("After", outcome.after))
    ]
    notes = []
    if not labelled:
        notes.append("The voices were told apart by the system itself, so these figures are only a guide.")
    elif not outcome.across_sessions:
        notes.append("Few speakers have two sessions, so targets on another day will be accepted less often than here.")
    if outcome.persons < ENOUGH_PERSONS:
        notes.append(f"With under {ENOUGH_PERSONS} people, the figures and the calibration are rough.")
    who = "speakers" if labelled else "voices"
    title = f"Cross-validated on {pieces} pieces of audio from {outcome.persons} {who}, at the default threshold"
    return Table(title, header, rows, note="\n".join(notes)).text()


def _figures(llrs: Floats, is_target: Mask, labelled: bool) -> list[str]:
    impostors = f"{100 * np.mean(llrs[~is_target] >= SRE08.threshold):.1f}"
    if not labelled:
        return [impostors]
    detection, targets = Detection(llrs, is_target), np.mean(llrs[is_target] >= SRE08.threshold)
    return [
        impostors,
        f"{100 * targets:.1f}",
        f"{100 * detection.eer():.1f}",
        f"{detection.cllr():.3f}",
        f"{detection.min_cllr():.3f}",
    ]
