"""Writes the judge as 8-bit ONNX, and sets its thresholds on passages that it has not seen."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from tokenizers import Tokenizer

from worldos_mcp_tap.judge.network import Network

from .data import Passage
from .network import MEMORY, Judge

# The held-back story is rich in near misses, so real narration is doubted less often than this.
_DOUBTED_STORY = 1 / 120
_KEPT_EXACT = {"grams", "embeddings.word_embeddings.word_lengths", "embeddings.word_embeddings.word_runs"}
_CERTAIN_MARGIN = 3  # above the highest score of any held-back story


def export(judge: Judge, tokenizer: Tokenizer, folder: Path) -> None:
    example = torch.tensor(tokenizer.encode("Rain falls on the mill.").ids), torch.tensor([0]), torch.zeros(1, MEMORY)
    with tempfile.TemporaryDirectory() as scratch:
        names = {"input_names": ["ids", "is_dialogue", "memory"], "output_names": ["score", "foreignness", "after"]}
        exact = Path(scratch, "exact.onnx")
        torch.onnx.export(
            judge, example, exact, dynamic_axes={"ids": {0: "tokens"}}, opset_version=17, dynamo=False, **names
        )
        # Seven bits a weight, or sums would overflow on x86 processors without VNNI, and verdicts vary by machine.
        options = {"per_channel": True, "reduce_range": True, "weight_type": QuantType.QInt8}
        exempt = [node.name for node in onnx.load(exact).graph.node if _KEPT_EXACT & set(node.input)]
        quantize_dynamic(exact, folder / "judge.onnx", nodes_to_exclude=exempt, **options)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    _set_thresholds(folder, np.inf, np.inf)


def calibrate(folder: Path, held_back: list[Passage]) -> None:
    network, scores = Network(folder), {False: [], True: []}
    for passage in (passage for passage in held_back if not passage.is_foreign):
        memory = None
        for sentence in passage.sentences:
            _, score, memory = network.read(sentence.text, passage.kind, memory)
            scores[sentence.is_leak].append(-100 if score is None else score)
    story, leaks = np.array(scores[False]), np.array(scores[True])
    doubtful, certain = np.quantile(story, 1 - _DOUBTED_STORY), story.max() + _CERTAIN_MARGIN
    _set_thresholds(folder, doubtful, certain)
    print(f"held back: {len(story)} sentences of story, and {len(leaks)} leaks")
    print(f"doubtful from {doubtful:.2f}, which misses {np.mean(leaks < doubtful):.1%} of the leaks")
    print(f"certain from {certain:.2f}, which removes {np.mean(leaks >= certain):.1%} of them")


def _set_thresholds(folder: Path, doubtful: float, certain: float) -> None:
    model = onnx.load(folder / "judge.onnx")
    onnx.helper.set_model_props(model, {"doubtful": f"{doubtful:.2f}", "certain": f"{certain:.2f}"})
    onnx.save(model, folder / "judge.onnx")
