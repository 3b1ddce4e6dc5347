"""Fits the small network that reads lines of plain Latin print, on lines that it draws itself.

    uv run --with torch python -m training.plain_print [--steps N] [--out DIR]

It needs the typefaces and word lists that docs/ingesting.md names, and uses a GPU if there is one.
"""

import argparse
import itertools
import os
import random
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch
from torch import nn

from kg_pir import weights
from kg_pir.sheets.ocr import HEIGHT, scaled
from kg_pir.sheets.plain_print import MODEL
from training.lines import SIGNS, drawn_line

STEPS, BATCH, CHANNELS = 20_000, 32, 160
# Pixels: the width of a sample, and of a step along it.
WIDTH, STRIDE = 384, 4
ALPHABET = ["", *SIGNS, " "]


def _layer(given: int, taken: int, kernel: tuple[int, int], **options: object) -> nn.Module:
    return nn.Sequential(nn.Conv2d(given, taken, kernel, bias=False, **options), nn.BatchNorm2d(taken), nn.ReLU())


class Network(nn.Module):
    """Folds the rows into one, and then looks along the line, about six letters to either side."""

    def __init__(self) -> None:
        super().__init__()
        self.folding = nn.Sequential(
            _layer(1, 32, (8, 6), stride=(4, 2), padding=2),
            _layer(32, 96, (3, 3), stride=2, padding=1),
            _layer(96, CHANNELS, (HEIGHT // 8, 3), padding=(0, 1)),
        )
        self.blocks = nn.ModuleList(
            _layer(CHANNELS, CHANNELS, (1, 3), padding=(0, reach), dilation=reach) for reach in (1, 2, 4, 8, 1)
        )
        self.signs = nn.Linear(CHANNELS, len(ALPHABET))

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        x = self.folding(1 - pixels[:, :1])  # paper is 0, as the padding is
        for block in self.blocks:
            x = x + block(x)
        return self.signs(x[:, :, 0].transpose(1, 2))


class Batches(torch.utils.data.IterableDataset):
    def __iter__(self) -> Iterator[tuple[np.ndarray, list[int], list[int]]]:
        cv2.setNumThreads(1)
        seed = torch.utils.data.get_worker_info().id
        rng, noise = random.Random(seed), np.random.default_rng(seed)
        while True:
            pictures, texts = np.full((BATCH, 1, HEIGHT, WIDTH), 255, np.uint8), []
            for picture in pictures:
                line = np.empty((0, WIDTH + 1))
                while line.shape[1] > WIDTH:
                    grey, text = drawn_line(rng.uniform(7, 13), rng, noise)
                    line = scaled(grey, rng.uniform(0.68, 1.08))
                picture[0, :, : line.shape[1]] = line
                texts.append([ALPHABET.index(sign) for sign in text])
            yield pictures, np.concatenate(texts).tolist(), list(map(len, texts))


def fitted(steps: int) -> Network:
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = Network().to(device)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.003, steps, pct_start=0.1)
    batches = torch.utils.data.DataLoader(Batches(), None, num_workers=max(1, (os.cpu_count() or 1) - 1))
    for step, (pictures, signs, lengths) in enumerate(itertools.islice(batches, steps)):
        with torch.autocast(device, torch.bfloat16):
            scores = network(pictures.to(device) / 127.5 - 1)
        scores = scores.float().log_softmax(2).transpose(0, 1)
        wanted = torch.tensor(signs, device=device)
        loss = nn.functional.ctc_loss(scores, wanted, [WIDTH // STRIDE] * BATCH, lengths, zero_infinity=True)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        if step % 500 == 0:
            print(f"step {step}: loss {loss.item():.4f}", flush=True)
    return network.cpu().eval()


def export(network: Network, file: Path) -> None:
    """With the input, output and alphabet of RapidOCR's model, so that the same code runs both."""
    whole, example = nn.Sequential(network, nn.Softmax(2)).eval(), torch.zeros(1, 3, HEIGHT, WIDTH)
    torch.onnx.export(
        whole, (example,), file, input_names=["x"], dynamic_axes={"x": {3: "width"}}, opset_version=17, dynamo=False
    )
    onnx.helper.set_model_props(model := onnx.load(file), {"character": "\n".join(SIGNS)})
    onnx.save(model, file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--out", type=Path, default=weights.FOLDER, metavar="DIR", help="default: the package's own")
    options = parser.parse_args()
    export(fitted(options.steps), options.out / MODEL)


if __name__ == "__main__":
    main()
