"""Write the cues and labels of random scenes, for train.py. docs/methods/gate.md has the commands."""

import argparse
from pathlib import Path

import numpy as np
from material import play_instruments, read_all, read_aloud
from scenes import UNSURE, Material, make_scene

from sre.arrays import Floats
from sre.corpora.effects import RATE, active_level
from sre.vad.cues import CUES, STEP
from sre.vad.gate_network import OUTPUTS, REACH


def joined(recordings: list[Floats]) -> Floats:
    """End to end, at one level."""
    return np.concatenate([each / max(active_level(each), 0.1 * np.abs(each).max(), 1e-6) for each in recordings])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speech", type=Path, nargs="+", required=True, help="directories of clean speech")
    parser.add_argument("--music", type=Path, nargs="+", required=True, help="directories of music without voices")
    parser.add_argument("--keys", type=Path, required=True, help="a directory of single key strokes")
    parser.add_argument("--sound-font", type=Path, required=True, help="General MIDI instruments")
    parser.add_argument("--hours", type=float, default=80)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("scenes_out", type=Path)
    options = parser.parse_args()

    rng = np.random.default_rng(options.seed)
    material = Material(
        [joined(each) for each in (*map(read_all, options.speech), list(read_aloud(rng, 60)))],
        [joined(each) for each in (*map(read_all, options.music), list(play_instruments(rng, options.sound_font)))],
        read_all(options.keys),
    )
    steps = int(options.hours * 3600 * RATE / STEP)
    cues, labels = np.zeros((steps, CUES), np.float16), np.full((steps, len(OUTPUTS)), UNSURE, np.int8)
    start = REACH
    while start < steps:
        scene_cues, scene_labels = (part.T[: steps - start] for part in make_scene(material, rng))
        cues[start : start + len(scene_cues)], labels[start : start + len(scene_cues)] = scene_cues, scene_labels
        start += len(scene_cues) + REACH
    np.savez(options.scenes_out, cues=cues, labels=labels)


if __name__ == "__main__":
    main()
