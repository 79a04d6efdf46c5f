"""Train the speech gate's classifier on the files of make_scenes.py. It needs PyTorch."""

import argparse
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import nn

from sre.vad.cues import CUES
from sre.vad.gate_network import DILATIONS, OUTPUTS, REACH, WEIGHTS

WIDTH = 40
BATCH, CHUNK_STEPS = 16, 448
LOSS_WEIGHTS = torch.tensor([1, 0.7, 1, 0.3])


class Network(nn.Module):
    """sre.vad.gate_network with gradients. The input is batch x steps x cues."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(CUES, WIDTH), nn.Linear(WIDTH, len(OUTPUTS))
        self.layers = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in DILATIONS)

    def forward(self, cues: torch.Tensor) -> torch.Tensor:
        hidden = self.first(cues).relu()
        for layer, gap in zip(self.layers, DILATIONS):
            middle = hidden[:, gap:-gap]
            hidden = middle + layer(torch.cat([hidden[:, : -2 * gap], middle, hidden[:, 2 * gap :]], 2)).relu()
        return self.last(hidden)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=60000)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("scenes", type=Path, nargs="+")
    options = parser.parse_args()
    cues, labels = (
        torch.from_numpy(np.concatenate([np.load(path)[name] for path in options.scenes]))
        for name in ("cues", "labels")
    )

    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network = Network()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=options.updates, pct_start=0.05)
    recent = torch.zeros(len(OUTPUTS))
    for update in range(1, options.updates + 1):
        steps = torch.randint(len(cues) - CHUNK_STEPS, (BATCH, 1)) + torch.arange(CHUNK_STEPS)
        wanted = labels[steps[:, REACH:-REACH]].float()
        found = network(cues[steps].float())
        losses = nn.functional.binary_cross_entropy_with_logits(found, wanted.clamp(min=0), reduction="none")
        losses = (losses * (wanted >= 0)).mean((0, 1))
        optimiser.zero_grad()
        (losses @ LOSS_WEIGHTS).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        recent += losses.detach() / 1000
        if update % 1000 == 0:
            print(f"update {update}: losses {recent.numpy().round(4)}", flush=True)
            recent.zero_()
    save_file({name: array.half().numpy() for name, array in network.state_dict().items()}, options.out)


if __name__ == "__main__":
    main()
