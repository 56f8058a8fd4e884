"""Makes strike's scan/draft.onnx, a small copy of PP-OCR's recogniser that knows only Latin script.

It prunes the recogniser, and then distils it: shown a scanned and struck line, the copy learns to say what the
original says of the same line in clean print. It needs what `train_marks` does.

    python training/train_draft.py /usr/share/fonts
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import onnx
import torch
from integer_stem import quantise_stem
from onnx import helper, numpy_helper
from onnx_in_torch import computed, weights_of
from paired_lines import PairDrawer
from torch import Tensor

from parsefleet_strike.scan.engine import DRAFT_MODEL, pp_ocr_model
from parsefleet_strike.scan.faster_model import quantise, set_input_height
from parsefleet_strike.scan.pixels import Pixels, network
from parsefleet_strike.scan.recognisers import DRAFT_FRAME, alphabet_of, channels_of

_KEPT_UNITS = 0.5
_LINES_FOR_PRUNING = 160
_SCANS_OF_A_LINE = 2
_BATCH = 4
_RATE = 0.004  # As a share of each weight's usual size.
_OTHER_SCRIPTS_WEIGHT = 0.15
_SIGNS = "‐–—‘’‚“”„†‡•…‰′″€™−≤≥"
_NOTICE = "Pruned and distilled from PaddlePaddle's PP-OCRv6_rec_small, which is under the Apache License 2.0."

Weights = dict[str, Tensor]


class Example(NamedTuple):
    """A scanned line, and what the teacher makes of it in clean print."""

    strip: Pixels
    features: Tensor
    probabilities: Tensor
    """Of the small alphabet only, so they sum to less than 1 at any other character."""


def _features_name(model: onnx.ModelProto) -> str:
    """Returns the name of the value from which the last layer names characters."""
    return str(model.graph.node[-4].input[0])


def _gelu_places(model: onnx.ModelProto) -> list[int]:
    """Returns the index of each block's GELU, which stands between a layer that widens and one that narrows."""
    return [index for index, node in enumerate(model.graph.node) if node.op_type == "Gelu"]


def _batch(examples: list[Example]) -> Tensor:
    strips = torch.from_numpy(np.stack([channels_of(example.strip) for example in examples]))
    return strips.contiguous(memory_format=torch.channels_last)


def reshaped_model() -> onnx.ModelProto:
    """Returns the recogniser for low lines, with each GELU as one node. Its last block works on one row, not two."""
    model = onnx.load(str(pp_ocr_model()))
    set_input_height(model, DRAFT_FRAME.height)
    nodes = list(model.graph.node)
    places = [index for index, node in enumerate(nodes) if node.op_type == "Erf"]
    for index in reversed(places):
        gelu = helper.make_node("Gelu", nodes[index - 1].input[:1], nodes[index + 3].output, domain="com.microsoft")
        nodes[index - 1 : index + 4] = [gelu]
        if index == places[-1]:
            before = nodes[index - 6].output
            nodes.insert(index - 5, helper.make_node("ReduceMean", [f"{before[0]}.rows"], before, axes=[2]))
            before[0] += ".rows"
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    return model


def examples_of(model: onnx.ModelProto, kept: list[int], drawer: PairDrawer, lines: int) -> list[Example]:
    """Draws lines, and has the model read them. `kept` is the outputs that the copy will have."""
    teacher = onnx.ModelProto()
    teacher.CopyFrom(model)
    weights = weights_of(model)
    matrix, biases = (weights[node.input[1]] for node in model.graph.node[-4:-2])
    teacher.graph.output[0].CopyFrom(helper.make_tensor_value_info(_features_name(model), onnx.TensorProto.FLOAT, None))
    del teacher.graph.node[-4:]
    quantise(teacher)
    read = network(teacher.SerializeToString())
    examples = []
    for _ in range(lines):
        typed, scans = drawer.draw_pair(_SCANS_OF_A_LINE)
        features = torch.from_numpy(read(channels_of(typed)))
        probabilities = torch.addmm(biases, features, matrix).softmax(1)[:, kept]
        examples += [Example(scan, features, probabilities) for scan in scans]
    return examples


def pruned(model: onnx.ModelProto, strips: Tensor) -> Weights:
    """Returns weights with fewer hidden units in each block, which are fitted to give what the whole block gave."""
    original, weights = weights_of(model), weights_of(model)
    nodes, start = list(model.graph.node), model.graph.input[0].name
    wanted = reached = strips

    def run(using: Weights, source: str, value: Tensor, result: str) -> Tensor:
        return torch.cat([computed(model, {**using, source: part}, result) for part in value.split(_BATCH)])

    for index in _gelu_places(model):
        widen, widen_bias, _, _, gelu, narrow, narrow_bias, _, last = nodes[index - 4 : index + 5]
        is_residual = last.op_type == "Add"
        end = (last if is_residual else narrow_bias).output[0]
        wanted, entering = run(original, start, wanted, end), run(weights, start, reached, widen.input[0])
        hidden = run(weights, widen.input[0], entering, gelu.output[0])
        target = wanted - entering if is_residual else wanted
        units, matrix, biases = _best_units(*(value.movedim(1, -1).flatten(0, 2) for value in (hidden, target)))
        weights[widen.input[1]] = weights[widen.input[1]][units]
        weights[widen_bias.input[1]] = weights[widen_bias.input[1]][:, units]
        weights[narrow.input[1]] = matrix.T[:, :, None, None].contiguous()
        weights[narrow_bias.input[1]] = biases[None, :, None, None]
        reached, start = run(weights, widen.input[0], entering, end), end
    return weights


def _best_units(hidden: Tensor, target: Tensor) -> tuple[list[int], Tensor, Tensor]:
    """Returns the columns of `hidden` that best predict `target`, by forward selection, and their regression."""
    centred = hidden - hidden.mean(0)
    gram, cross = (centred.T @ centred).double(), (centred.T @ target).double()
    gram += torch.eye(len(gram)) * 1e-4 * gram.diagonal().mean()
    gram_left, cross_left = gram.clone(), cross.clone()
    units: list[int] = []
    for _ in range(int(_KEPT_UNITS * len(gram))):
        gains = cross_left.square().sum(1) / gram_left.diagonal()
        gains[units] = -1
        units.append(unit := int(gains.argmax()))
        share = gram_left[:, unit] / gram_left[unit, unit]
        cross_left -= share.outer(cross_left[unit])
        gram_left -= share.outer(gram_left[unit])
    matrix = torch.linalg.solve(gram[units][:, units], cross[units]).float()
    return units, matrix, target.mean(0) - hidden.mean(0)[units] @ matrix


def distilled(model: onnx.ModelProto, weights: Weights, examples: list[Example]) -> Weights:
    """Returns the weights after one pass over the examples, in which the pruned layers are trained."""
    nodes = list(model.graph.node)
    pruned_layers = (nodes[index + offset] for index in _gelu_places(model) for offset in (-4, -3, 1, 2))
    names = [node.input[1] for node in pruned_layers]
    # Normalisation is folded into the weights, so their sizes differ widely, and each is trained in its own unit.
    units = {name: weights[name].square().mean((1, 2, 3), keepdim=True).sqrt() for name in names}
    changes = {name: torch.zeros_like(weights[name], requires_grad=True) for name in names}
    batches = torch.randperm(len(examples)).split(_BATCH)
    optimiser = torch.optim.Adam(changes.values(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, total_steps=len(batches), pct_start=0.1)
    features_name, recent = _features_name(model), []

    def trained() -> Weights:
        return weights | {name: torch.addcmul(weights[name], units[name], changes[name]) for name in names}

    for step, indices in enumerate(batches, 1):
        batch = [examples[index] for index in indices.tolist()]
        features = computed(model, trained() | {model.graph.input[0].name: _batch(batch)}, features_name)
        logits = computed(model, weights | {features_name: features}, nodes[-1].input[0])
        wanted_features = torch.stack([example.features for example in batch])
        wanted = torch.stack([example.probabilities for example in batch])
        known = wanted.sum(2, keepdim=True).clamp(max=1)
        wanted += (1 - known) / wanted.shape[2]  # At a character that it lacks, the copy must be wholly unsure.
        divergences = torch.nn.functional.kl_div(logits.log_softmax(2), wanted, reduction="none").sum(2, keepdim=True)
        divergence = (divergences * known.clamp(min=_OTHER_SCRIPTS_WEIGHT)).mean()
        distance = (known * (features - wanted_features).square()).mean() / wanted_features.var((0, 1)).mean()
        optimiser.zero_grad()
        (divergence + 2 * distance).backward()
        torch.nn.utils.clip_grad_norm_(changes.values(), 1)
        optimiser.step()
        schedule.step()
        recent.append((divergence.item(), distance.item()))
        if step % 50 == 0:
            print(f"step {step}: divergence and distance {np.mean(recent[-50:], 0).round(4)}", flush=True)
    return trained()


def save(model: onnx.ModelProto, weights: Weights, alphabet: list[str], strips: Tensor, path: Path) -> None:
    """Writes the model with these weights, quantised to suit such strips."""
    graph = model.graph
    for tensor in graph.initializer:
        tensor.CopyFrom(numpy_helper.from_array(weights[tensor.name].detach().numpy(), tensor.name))
    graph.output[0].type.tensor_type.shape.dim[2].dim_value = len(alphabet)
    helper.set_model_props(model, {"character": "\n".join(alphabet[1:-1])})
    model.doc_string = _NOTICE
    quantise_stem(model, strips)
    quantise(model)
    onnx.save(model, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("fonts", type=Path)
    parser.add_argument("--lines", type=int, default=1600)
    parser.add_argument("--out", type=Path, default=DRAFT_MODEL)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    cv2.setNumThreads(0)
    torch.set_flush_denormal(True)
    model = reshaped_model()
    alphabet = alphabet_of(model)
    kept = [index for index, character in enumerate(alphabet) if character <= "ž" or character in _SIGNS]
    examples = examples_of(model, kept, PairDrawer(arguments.fonts, seed=0), arguments.lines)
    strips = _batch(examples[::_SCANS_OF_A_LINE][:_LINES_FOR_PRUNING])
    weights = pruned(model, strips)
    for node in model.graph.node[-4:-2]:
        weights[node.input[1]] = weights[node.input[1]][..., kept]
    save(model, distilled(model, weights, examples), [alphabet[index] for index in kept], strips, arguments.out)


if __name__ == "__main__":
    main()
