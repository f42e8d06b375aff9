"""The embedding model: a text in, a unit vector out, close to those of texts that mean the same.

It is a six-layer XLM-RoBERTa, run with NumPy straight from the files that its makers publish.
"""

import json
import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

Floats = NDArray[np.float32]

MODEL = "ibm-granite/granite-embedding-107m-multilingual"
FILES = ("config.json", "tokenizer.json", "model.safetensors")

_MAX_TOKENS = 128
_FIRST_POSITION = 2
_WORDS = "embeddings.word_embeddings.weight"


class Encoder:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        if (config.get("model_type"), config.get("torch_dtype")) != ("xlm-roberta", "bfloat16"):
            raise ValueError(f"{folder} does not hold {MODEL}")
        self._layers: int = config["num_hidden_layers"]
        self._heads: int = config["num_attention_heads"]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        tensors = _mapped_tensors(folder / "model.safetensors")
        self._words = tensors.pop(_WORDS)  # Nine tenths of the file, so it stays on disk.
        self._weights = {name: _widen(tensor).T.copy() for name, tensor in tensors.items()}

    def encode(self, text: str) -> Floats:
        tokens = self._tokenizer.encode(text.encode(errors="replace").decode()).ids
        states = _widen(self._words[tokens])
        positions = self._weights["embeddings.position_embeddings.weight"].T
        states += positions[_FIRST_POSITION : _FIRST_POSITION + len(tokens)]
        states += self._weights["embeddings.token_type_embeddings.weight"].T[0]
        states = self._norm("embeddings", states)
        for number in range(self._layers):
            # The first token stands for the text, so the last layer computes that one alone.
            wanted = states[:1] if number == self._layers - 1 else states
            states = self._layer(f"encoder.layer.{number}", wanted, states)
        vector: Floats = states[0] / np.linalg.norm(states[0])
        return vector

    def _layer(self, name: str, wanted: Floats, states: Floats) -> Floats:
        def by_head(part: str, inputs: Floats) -> Floats:
            outputs = self._linear(f"{name}.attention.self.{part}", inputs)
            return outputs.reshape(len(inputs), self._heads, -1).swapaxes(0, 1)

        query, key = by_head("query", wanted), by_head("key", states)
        scores = query @ key.swapaxes(1, 2) / math.sqrt(query.shape[-1])
        attention = np.exp(scores - scores.max(-1, keepdims=True))
        mixed = attention @ by_head("value", states) / attention.sum(-1, keepdims=True)
        mixed = mixed.swapaxes(0, 1).reshape(wanted.shape)
        attended = wanted + self._linear(f"{name}.attention.output.dense", mixed)
        attended = self._norm(f"{name}.attention.output", attended)
        inner = _gelu(self._linear(f"{name}.intermediate.dense", attended))
        return self._norm(f"{name}.output", attended + self._linear(f"{name}.output.dense", inner))

    def _linear(self, name: str, inputs: Floats) -> Floats:
        return inputs @ self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]

    def _norm(self, name: str, inputs: Floats) -> Floats:
        centred = inputs - inputs.mean(-1, keepdims=True)
        scaled: Floats = centred / np.sqrt((centred * centred).mean(-1, keepdims=True) + 1e-12)
        weight, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return scaled * weight + bias


def _mapped_tensors(file: Path) -> dict[str, NDArray[np.uint16]]:
    """The `safetensors` package cannot give bfloat16 to NumPy, which has no such type."""
    data = np.asarray(np.memmap(file, mode="r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    header = json.loads(data[8:start].tobytes())
    header.pop("__metadata__", None)
    return {
        name: data[start:][slice(*it["data_offsets"])].view(np.uint16).reshape(it["shape"])
        for name, it in header.items()
    }


def _widen(bfloats: NDArray[np.uint16]) -> Floats:
    """A bfloat16 is the upper half of a float32."""
    return (bfloats.astype(np.uint32) << 16).view(np.float32)


def _gelu(x: Floats) -> Floats:
    """The usual approximation by tanh."""
    result: Floats = 0.5 * x * (1 + np.tanh(x * (0.7978846 + 0.0356774 * x * x)))
    return result
