"""Trains strike's scan/fours.onnx, which says whether a 4 is struck.

It needs what `train_marks` does, and, since each font has a 4 of its own, Debian's fonts-open-sans, fonts-lato,
fonts-freefont-ttf, fonts-linuxlibertine, fonts-paratype and fonts-roboto-unhinted.

    python training/train_fours.py /usr/share/fonts
"""

import argparse
import re
from pathlib import Path

import cv2
import numpy as np
import torch
from drawn_lines import BASELINE, EM, Floats, LineDrawer, Style
from torch import nn

from parsefleet_strike.scan.engine import FOURS_MODEL
from parsefleet_strike.scan.fours import CLOSE_UP, CLOSE_UP_WIDTH, close_up
from parsefleet_strike.scan.pixels import Pixels, TextRow

_BATCH = 64
_PRINTED_WIDTH = 14 * EM
_TEXT_FONTS = re.compile(
    r"(?!.*(Initials|Math|Hairline))"
    r"(C059|Caladea|Carlito|DejaVu|EBGaramond|Free|Lato|Liberation|Lin(Libertine|Biolinum)_R|lm|Nimbus|OpenSans|P052|PT|"
    r"Roboto|URW|ipam|wqy)"
)


class FourDrawer(LineDrawer):
    """Draws lines that are full of 4s, in many fonts."""

    def __init__(self, font_folder: Path, seed: int) -> None:
        super().__init__(font_folder, seed)
        self._fonts = sorted(filter(_TEXT_FONTS.match, self._paths))
        self._fours: list[tuple[float, bool]] = []

    def draw_fours(self) -> list[tuple[Pixels, bool]]:
        """Returns a close-up of each 4 of a new line, and whether it is struck."""
        rng, self._fours = self._rng, []
        # Handwriting and tiny print must not look struck.
        odd = rng.choice(["bent", "tiny"]) if rng.random() < 0.12 else ""
        ink = self._printed(_PRINTED_WIDTH, odd)[0]
        if odd == "bent":
            ink = self._bent(ink)
        if rng.random() < 0.2:  # Ink spreads, and at some resolutions level strokes come out thicker than others.
            spread = cv2.dilate(ink, np.ones(rng.choice([(2, 2), (2, 2), (3, 3), (2, 1)]), np.uint8))
            ink = np.asarray(spread, np.float32)
        scanned = (self._scanned(ink, rng.uniform(8, 17) if odd == "tiny" else None) * 255).astype(np.uint8)
        down, across = np.divide(scanned.shape, ink.shape)
        found = []
        for middle, struck in self._fours:
            if 0.3 * EM < middle < _PRINTED_WIDTH - 0.3 * EM:
                # The reader only estimates a character's place, and its line's size and baseline.
                row = TextRow(0, 0, (BASELINE + rng.gauss(0, 1.3)) * down, EM * across * rng.uniform(0.85, 1.15))
                found.append((close_up(scanned, row, (middle + rng.uniform(-0.19, 0.19) * EM) * across), struck))
        return found

    def _family(self) -> tuple[str, str, str]:
        font = self._rng.choice(self._fonts)
        return super()._family() if self._rng.random() < 0.5 else (font, font, font)

    def _text(self, letters: list[int] | None, struck: bool) -> str:
        return "".join(self._rng.choices([*"0123567890 .,-+/()$%ae", *"4" * 24], k=self._rng.choice([1, 1, 1, 2, 3])))

    def _placed(self, character: str, middle: float, style: Style) -> None:
        if character == "4":
            self._fours.append((middle, style.struck))


def four_judge() -> nn.Module:
    """Returns an untrained network that gives the log-odds that the 4 in the middle of a close-up is struck."""
    layers: list[nn.Module] = []
    for before, after, size, stride in ((1, 16, 5, (1, 2)), (16, 24, 3, 2), (24, 32, 3, 2), (32, 48, 3, 2)):
        layers += [nn.Conv2d(before, after, size, stride, size // 2, bias=False), nn.BatchNorm2d(after), nn.ReLU()]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(48 * 4 * 3, 48), nn.ReLU(), nn.Linear(48, 1))


def train(drawer: FourDrawer, examples: int, passes: int) -> nn.Module:
    """Trains a network with AdamW and a one-cycle schedule."""
    drawn: list[tuple[Pixels, bool]] = []
    while len(drawn) < examples:
        drawn += drawer.draw_fours()
    pictures: Floats = np.stack([picture for picture, _ in drawn])
    close_ups, truths = torch.from_numpy(pictures), torch.tensor([[float(struck)] for _, struck in drawn])
    model = four_judge().to(memory_format=torch.channels_last)
    batches = torch.cat([torch.randperm(len(drawn)) for _ in range(passes)]).split(_BATCH)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=len(batches), pct_start=0.15)
    recent = []
    for step, batch in enumerate(batches, 1):
        loss = nn.functional.binary_cross_entropy_with_logits(model(close_ups[batch]), truths[batch])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        recent.append(loss.item())
        if step % 500 == 0:
            print(f"step {step}: loss {np.mean(recent[-500:]):.4f}", flush=True)
    return model.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("fonts", type=Path)
    parser.add_argument("--examples", type=int, default=90_000)
    parser.add_argument("--passes", type=int, default=4)
    parser.add_argument("--out", type=Path, default=FOURS_MODEL)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    cv2.setNumThreads(0)
    torch.set_flush_denormal(True)
    model = train(FourDrawer(arguments.fonts, seed=0), arguments.examples, arguments.passes)
    example = torch.zeros(1, 1, CLOSE_UP.height, CLOSE_UP_WIDTH)
    torch.onnx.export(model, (example,), arguments.out, input_names=["close_up"], output_names=["odds"], dynamo=False)


if __name__ == "__main__":
    main()
