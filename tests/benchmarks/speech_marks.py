"""Compare speech detection with the speaker turns that people marked, in frames of 10 ms with no collar.

Usage: python tests/benchmarks/speech_marks.py [--silero] <dir>

<dir> holds a file `rttm` and each recording that it names, as FLAC. --silero needs the package silero-vad.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from sre.io.audio import read_audio
from sre.vad import VadOptions
from sre.vad.detection import detect_behind
from sre.vad.gate import gate, ungated


def ours(front, detector, path):
    options = VadOptions(detector, vad_energy_share=0.2)  # As in conf/final.
    return detect_behind(front(read_audio(path, 8000).samples[0]), "", options)


def silero(rate, path):
    import silero_vad
    import torch

    samples = torch.from_numpy(read_audio(path, rate).samples[0] / 32768)
    flags = np.zeros(len(samples) * 100 // rate, bool)
    for span in silero_vad.get_speech_timestamps(samples, silero_vad.load_silero_vad(), sampling_rate=rate):
        flags[span["start"] * 100 // rate : span["end"] * 100 // rate] = True
    return flags


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path)
    parser.add_argument("--silero", action="store_true")
    options = parser.parse_args()
    turns = {}
    for _, name, _, start, length, *_ in map(str.split, (options.dir / "rttm").read_text().splitlines()):
        turns.setdefault(name, []).append((round(100 * float(start)), round(100 * (float(start) + float(length)))))
    detectors = {
        "the gate": partial(ours, partial(gate, keeps_odd=True), "none"),
        "the gate, then energy": partial(ours, partial(gate, keeps_odd=True), "energy"),
        "the same without odd stretches": partial(ours, gate, "energy"),
        "energy alone": partial(ours, ungated, "energy"),
    } | {f"Silero at {rate} Hz": partial(silero, rate) for rate in (8000, 16000) if options.silero}
    print("detector\tagreement %\tspeech missed %\tother passed %")
    for label, detect in detectors.items():
        found, marked = [], []
        for name, spans in turns.items():
            found.append(detect(options.dir / f"{name}.flac"))
            frames = np.arange(len(found[-1]))
            marked.append(np.any([(start <= frames) & (frames < end) for start, end in spans], axis=0))
        found, marked = np.concatenate(found), np.concatenate(marked)
        shares = np.mean(found == marked), np.mean(~found[marked]), np.mean(found[~marked])
        print(label, *(f"{100 * share:.1f}" for share in shares), sep="\t")


if __name__ == "__main__":
    main()
