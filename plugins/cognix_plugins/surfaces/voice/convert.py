"""Rewrites Whisper's published weights in CTranslate2's format.

CTranslate2's own converter needs PyTorch, which is many times larger than the model.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file

_KEPT = ("tokenizer.json", "preprocessor_config.json")
SOURCES = ("config.json", "generation_config.json", *_KEPT, "model.safetensors")


def convert(source: Path, target: Path) -> None:
    """From a folder with `SOURCES`, make one that faster-whisper loads, with 8-bit weights."""
    config, generation, tokenizer = (
        json.loads((source / name).read_bytes()) for name in SOURCES[:3]
    )
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _Weights(source / "model.safetensors").fill(spec)
    spec.register_vocabulary(_vocabulary(tokenizer, config["vocab_size"]))
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.validate()
    spec.optimize(quantization="int8")
    target.mkdir(exist_ok=True)
    spec.save(str(target))
    for name in _KEPT:
        shutil.copy(source / name, target)


def _vocabulary(tokenizer: dict[str, Any], size: int) -> list[str]:
    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    tokens |= {added["id"]: added["content"] for added in tokenizer["added_tokens"]}
    return [tokens[number] for number in range(size)]


class _Weights:
    def __init__(self, file: Path) -> None:
        self._tensors = load_file(file)

    def fill(self, spec: Any) -> None:
        self._stack(spec.encoder, "encoder")
        self._stack(spec.decoder, "decoder")
        self._linear(spec.encoder.conv1, "encoder.conv1")
        self._linear(spec.encoder.conv2, "encoder.conv2")
        embeddings = self._get("decoder.embed_tokens.weight")
        spec.decoder.embeddings.weight = spec.decoder.projection.weight = embeddings
        for number, layer in enumerate(spec.decoder.layer):
            name = f"decoder.layers.{number}.encoder_attn"
            self._attention(layer.attention, name, groups=("q", "kv"))

    def _stack(self, spec: Any, name: str) -> None:
        spec.position_encodings.encodings = self._get(f"{name}.embed_positions.weight")
        self._norm(spec.layer_norm, f"{name}.layer_norm")
        for number, layer in enumerate(spec.layer):
            prefix = f"{name}.layers.{number}"
            self._attention(layer.self_attention, f"{prefix}.self_attn", groups=("qkv",))
            self._norm(layer.ffn.layer_norm, f"{prefix}.final_layer_norm")
            self._linear(layer.ffn.linear_0, f"{prefix}.fc1")
            self._linear(layer.ffn.linear_1, f"{prefix}.fc2")

    def _attention(self, spec: Any, name: str, groups: tuple[str, ...]) -> None:
        """CTranslate2 keeps each group of the query, key and value projections as one."""
        self._norm(spec.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(spec.linear, (*groups, ["out"]), strict=True):
            self._linear(linear, *(f"{name}.{part}_proj" for part in group))

    def _linear(self, spec: Any, *names: str) -> None:
        weights = [self._get(f"{name}.weight") for name in names]
        spec.weight = np.concatenate(weights)
        no_bias = np.zeros(len(weights[0]), spec.weight.dtype)  # keys have none
        spec.bias = np.concatenate([self._tensors.get(f"model.{n}.bias", no_bias) for n in names])

    def _norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self._get(f"{name}.weight"), self._get(f"{name}.bias")

    def _get(self, name: str) -> Any:
        return self._tensors[f"model.{name}"]
