"""Detect speech from the log energy in the first column of features, as Kaldi's compute-vad does.

A frame is loud if its log energy exceeds the threshold plus a share of the utterance's mean log
energy, and is speech if enough of the frames around it are loud. Kaldi's vad.conf files work.
"""

import logging
from typing import Annotated

import numpy as np

from sre.cli import program, progress
from sre.errors import InputError
from sre.io.tables import WHOLE, Part, TableWriter, read_table
from sre.vad.energy import kaldi_flags

log = logging.getLogger("sre")


@program
def main(
    feats_rspecifier: str,
    vad_wspecifier: str,
    *,
    vad_energy_threshold: Annotated[float, "Constant term of the threshold"] = 5.0,
    vad_energy_mean_scale: Annotated[float, "Share of the mean log energy that is added to the threshold"] = 0.5,
    vad_frames_context: Annotated[int, "Frames on either side that take part in a decision"] = 0,
    vad_proportion_threshold: Annotated[float, "Share of those frames that must be loud"] = 0.6,
    part: Part = WHOLE,
) -> None:
    if vad_frames_context < 0 or not 0 < vad_proportion_threshold < 1:
        raise InputError("--vad-frames-context must not be negative, and --vad-proportion-threshold lies in (0, 1)")
    with TableWriter(vad_wspecifier) as writer:
        for key, feats in progress(read_table(feats_rspecifier, part)):
            if feats.size and feats.ndim != 2:
                raise InputError(f"{feats_rspecifier}, key {key}: found a vector; give a table of feature matrices")
            flags = np.zeros(0, bool)
            if feats.size:
                context = min(vad_frames_context, len(feats))
                flags = kaldi_flags(
                    feats[:, 0], vad_energy_threshold, vad_energy_mean_scale, context, vad_proportion_threshold
                )
            if not flags.any():
                log.warning("Found no speech in %s", key)
            writer.write(key, flags.astype(np.float32))
    log.info("Done %d utterances", len(writer.keys))


if __name__ == "__main__":
    main()
