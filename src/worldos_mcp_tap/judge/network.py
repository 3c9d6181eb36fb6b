"""Runs the judge's model. training/network.py defines it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from ..core.guard import Opinion, Verdict
from .suspicion import suspicion_after

MODEL_FOLDER = Path(__file__).with_name("model")
_HEAD_TOKENS, _TAIL_TOKENS = 32, 32  # of a longer sentence. A note gives itself away at one end or the other.


def token_ids(tokenizer: Tokenizer, sentence: str) -> list[int]:
    ids: list[int] = tokenizer.encode(sentence).ids
    del ids[_HEAD_TOKENS:-_TAIL_TOKENS]
    return ids


class _Memory(NamedTuple):
    state: object  # the model's own
    suspicion: float = 0


class Network:
    def __init__(self, folder: Path = MODEL_FOLDER) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a second would spin, and the game needs the other cores
        options.log_severity_level = 4  # a failure is an exception, which the caller puts in one line
        self._session = onnxruntime.InferenceSession(folder / "judge.onnx", options, ["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        thresholds = self._session.get_modelmeta().custom_metadata_map
        self._doubtful, self._certain = float(thresholds["doubtful"]), float(thresholds["certain"])
        self._blank_memory = _Memory(np.zeros(self._session.get_inputs()[-1].shape, np.float32))
        self.read("The first run is slow.", "narration", None)

    def read(self, sentence: str, kind: str, memory: object) -> Opinion:
        before = memory if isinstance(memory, _Memory) else self._blank_memory
        inputs = {
            "ids": np.array(token_ids(self._tokenizer, sentence)),
            "is_dialogue": np.array([kind == "dialogue"], np.int64),
            "memory": before.state,
        }
        scores, foreignness, state = self._session.run(None, inputs)
        if foreignness.item() > 0:
            return Opinion(Verdict.STORY, None, _Memory(state))
        score = scores.item()
        verdict = Verdict((score + before.suspicion >= self._doubtful) + (score >= self._certain))
        return Opinion(verdict, score, _Memory(state, suspicion_after(sentence) if verdict else 0))
