"""Train the speech and non-speech energy GMMs of the gmm detector.

Without labels, a two-Gaussian fit to each utterance's frame energies labels its frames. The
utterances are a sample that depends only on their ids. Unreadable audio is passed over with a warning.
Only what the speech gate passes is used, since that is all that the detector will see.
"""

import logging
from pathlib import Path
from typing import Annotated

import numpy as np

from sre.arrays import Floats, Mask
from sre.cli import Writes, program
from sre.errors import InputError
from sre.io.contents import model_of
from sre.io.datadir import read_data_dir
from sre.io.fingerprints import fingerprint_of
from sre.io.models import save_model
from sre.io.tables import open_table
from sre.io.utterances import UtteranceLoader
from sre.progress import progress
from sre.vad import EnergyGmms
from sre.vad.energy import frame_decibels
from sre.vad.energy_gmms import BIN_CENTRES, bootstrap_labels, class_histograms, train_energy_gmms
from sre.vad.gate import gate
from sre.vad.level import FRAME, RATE, frame_powers, is_silent, is_steady

log = logging.getLogger("sre")

MAX_LABEL_MISMATCH = 3  # Frames that other framings lose at the ends.


def _aligned(labels: Floats, frames: int, place: str) -> Mask:
    if labels.ndim != 1 or not len(labels) or abs(len(labels) - frames) > MAX_LABEL_MISMATCH:
        raise InputError(f"{place}: labels of shape {labels.shape} for {frames} frames; give one 0 or 1 per 10 ms")
    return labels.take(np.arange(frames) + (len(labels) - frames + 1) // 2, mode="clip") > 0.5


@program
def main(
    data_dir: Path,
    model_out: Annotated[Path, "", Writes(model_of(EnergyGmms.kind))],
    *,
    labels: Annotated[str, "Rspecifier of vectors with 1 for speech and 0 for non-speech, one value per 10 ms"] = "",
    num_gauss: Annotated[int, "Components of each of the two GMMs"] = 64,
    max_utterances: Annotated[int, "Size of the sample"] = 200,
) -> None:
    if not 1 <= num_gauss <= len(BIN_CENTRES) or max_utterances < 1:
        raise InputError(f"--num-gauss must be from 1 to {len(BIN_CENTRES)}, and --max-utterances positive")
    table = open_table(labels) if labels else None
    utterances = [utterance for utterance in read_data_dir(data_dir) if table is None or utterance.key in table]
    loader, histograms, used = UtteranceLoader(RATE), np.zeros((2, len(BIN_CENTRES))), 0
    for utterance in progress(sorted(utterances, key=lambda utterance: fingerprint_of(utterance.key))):
        try:
            heard = gate(loader.load(utterance)[0])
        except InputError as error:
            log.warning("Passing over %s: %s", utterance.key, error)
            continue
        powers = frame_powers(heard.samples)
        if is_silent(powers) or is_steady(heard.samples):
            continue
        decibels = frame_decibels(powers)
        if table is None:
            is_speech = bootstrap_labels(decibels)
        else:
            is_speech = _aligned(table[utterance.key], heard.length // FRAME, f"{labels}, key {utterance.key}")
            is_speech = is_speech[heard.passed_frames]
        histograms += class_histograms(decibels, is_speech)
        if (used := used + 1) == max_utterances:
            break
    if not used:
        wanted = "is readable, holds speech and has labels" if labels else "is readable and holds speech"
        raise InputError(f"{data_dir}: no utterance {wanted}; check wav.scp and any warnings above")
    save_model(model_out, train_energy_gmms(histograms, num_gauss), "")
    log.info(
        "Trained on %d utterances, of whose frames %.0f%% are speech",
        used,
        100 * histograms[1].sum() / histograms.sum(),
    )


if __name__ == "__main__":
    main()
