"""UBM training on a table of features: growth on a bounded sample, then streamed passes."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, ClassVar

from threadpoolctl import threadpool_limits

from sre.arrays import Floats
from sre.errors import InputError
from sre.io.lists import file_of, read_lines
from sre.io.models import load_model, save_model
from sre.io.tables import WHOLE, Part, open_table, require_keys
from sre.models.gmm.diagonal import DiagGmm, check_size
from sre.models.gmm.sampling import draw_sample, subsample
from sre.models.gmm.training import GmmAccumulator, accumulate, grow, sample_size, update
from sre.progress import as_one_loop, progress

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PassOptions:
    utt2spk: Annotated[str, "Use only the recordings in this list's first column"] = ""
    frames_per_gauss: Annotated[int, "A pass takes about this many frames a Gaussian; 0 for all"] = 2000
    num_threads: Annotated[int, "Threads to use; the result does not depend on it"] = 1

    def __post_init__(self) -> None:
        if self.frames_per_gauss < 0 or self.num_threads < 1:
            raise InputError("--frames-per-gauss must be 0 or more, and --num-threads 1 or more")


class TrainingFeatures(Mapping[str, Floats]):
    """The listed recordings of a table, in sorted order, checked to be matrices of one dimension."""

    def __init__(self, rspecifier: str, options: PassOptions, dim: int = 0) -> None:
        self.rspecifier, self.options, self.dim = rspecifier, options, dim
        self.table = open_table(rspecifier)
        listed = (line.split()[0] for _, line in read_lines(file_of(options.utt2spk)))
        self.names = sorted(set(listed) if options.utt2spk else self.table)
        if not self.names:
            raise InputError(f"{options.utt2spk or rspecifier} is empty; a UBM needs recordings to train on")
        require_keys(rspecifier, self.table, self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __getitem__(self, key: str) -> Floats:
        frames = self.table[key]
        if len(frames):
            self.dim = self.dim or frames.shape[-1]
            if frames.shape[1:] != (self.dim,):
                raise InputError(
                    f"{self.rspecifier}, key {key}: has shape {frames.shape}, but matrices of dimension {self.dim} "
                    "are needed; use the features of one front end"
                )
        return frames

    def accumulate(self, gmm: DiagGmm, part: Part = WHOLE) -> GmmAccumulator:
        """One job's share of a pass."""
        wanted = self.options.frames_per_gauss * gmm.num_gauss
        share = wanted / gmm.training_frames if wanted and gmm.training_frames else 1.0
        recordings = ((key, self[key]) for key in progress(part.select(self.names)))
        with threadpool_limits(1):
            return accumulate(gmm, subsample(recordings, share), self.options.num_threads)


@dataclass(frozen=True)
class UbmCheckpoint:
    kind: ClassVar[str] = "ubm_checkpoint"

    gmm: DiagGmm
    growth_iterations: int
    passes: int


def train_ubm(
    features: TrainingFeatures, num_gauss: int, num_passes: int, checkpoint: Path | None, job: str
) -> DiagGmm:
    """Train, saving each iteration to `checkpoint`, or go on from one that was saved for the same `job`."""
    check_size(num_gauss, 1)
    state = _resume(checkpoint, job)

    def save(reached: UbmCheckpoint) -> UbmCheckpoint:
        if checkpoint:
            save_model(checkpoint, reached, job)
        return reached

    if state is None or not state.passes:
        sample, num_frames = draw_sample(features, sample_size(num_gauss))
        if not num_frames:
            raise InputError(
                f"{features.rspecifier}: none of the {len(features)} training recordings has a frame; "
                "check the audio and the voice activity detection"
            )
        log.info("Growing the UBM on %d of about %d frames", len(sample), num_frames)
        done, start = (state.growth_iterations, state.gmm) if state else (0, None)
        with threadpool_limits(1):
            for iteration, gmm in enumerate(grow(sample, num_gauss, features.options.num_threads, done, start), done):
                state = save(UbmCheckpoint(replace(gmm, training_frames=num_frames), iteration + 1, 0))
        del sample
    assert state
    for _ in as_one_loop(range(state.passes, num_passes), (num_passes - state.passes) * len(features)):
        gmm = finish_pass(state.gmm, features.accumulate(state.gmm))
        state = save(replace(state, gmm=gmm, passes=state.passes + 1))
    return state.gmm


def finish_pass(gmm: DiagGmm, accumulator: GmmAccumulator) -> DiagGmm:
    updated = update(gmm, accumulator)
    average = accumulator.log_likelihood / accumulator.frames
    log.info("Average log-likelihood before the update: %.4f over %d frames", average, accumulator.frames)
    return updated


def _resume(checkpoint: Path | None, job: str) -> UbmCheckpoint | None:
    if not (checkpoint and checkpoint.exists()):
        return None
    stored = load_model(checkpoint, UbmCheckpoint)
    if stored.built_on != job:
        log.warning("Starting afresh: %s was made with other recordings or options", checkpoint)
        return None
    log.info("Resuming after %d iterations and %d passes", stored.model.growth_iterations, stored.model.passes)
    return stored.model
