"""The second stage's network: a BERT encoder that gives one score."""

import logging
import tempfile
import warnings
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

Weights = dict[str, Tensor]

HEAD_SIZE = 32
DROPOUT = 0.1
WORDS = "embeddings.word_embeddings.weight"
POSITIONS = "embeddings.position_embeddings.weight"
MAX_TOKENS = 128


def load(base: Path, layers: int, kept_words: list[int]) -> Weights:
    prefixes = ("embeddings.", *(f"encoder.layer.{layer}." for layer in range(layers)))
    weights = {
        name: tensor
        for name, tensor in load_file(base / "model.safetensors").items()
        if name.startswith(prefixes) and tensor.is_floating_point()
    }
    weights[WORDS] = weights[WORDS][kept_words]
    weights[POSITIONS] = weights[POSITIONS][:MAX_TOKENS].clone()
    # Every fold starts from the same weights, so that their results can be averaged.
    seeded = torch.Generator().manual_seed(0)
    weights["score.weight"] = 0.02 * torch.randn(weights[WORDS].shape[1], generator=seeded)
    weights["score.bias"] = torch.zeros(1)
    return weights


def score(
    weights: Weights,
    ids: Tensor,
    parts: Tensor,
    mask: Tensor | None = None,
    dropout: float = 0.0,
    activations: list[Tensor] | None = None,
) -> Tensor:
    """The log-odds of an attack for each row.

    `parts` is 0 in the context and 1 in the excerpt. `activations` receives those of each layer's
    feed-forward neurons.
    """

    def linear(name: str, state: Tensor) -> Tensor:
        return state @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name: str, state: Tensor) -> Tensor:
        scale, bias = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
        return functional.layer_norm(state, [size], scale, bias, 1e-12)

    def heads(name: str, state: Tensor) -> Tensor:
        return linear(name, state).reshape(rows, -1, size // HEAD_SIZE, HEAD_SIZE).transpose(1, 2)

    def drop(state: Tensor) -> Tensor:
        return functional.dropout(state, dropout) if dropout else state

    rows, size = int(ids.shape[0]), int(weights[WORDS].shape[1])
    state = (
        functional.embedding(ids, weights[WORDS])
        + weights[POSITIONS][: ids.shape[1]]
        + functional.embedding(parts, weights["embeddings.token_type_embeddings.weight"])
    )
    state = drop(norm("embeddings", state))
    layers = sum(name.endswith("query.weight") for name in weights)
    for index in range(layers):
        layer = f"encoder.layer.{index}"
        keys, values = (heads(f"{layer}.attention.self.{kind}", state) for kind in ("key", "value"))
        # Only the first token is scored, so the last layer can skip five sixths of its work.
        if index == layers - 1:
            state = state[:, :1]
        affinity = heads(f"{layer}.attention.self.query", state) @ keys.transpose(2, 3)
        affinity = affinity * HEAD_SIZE**-0.5
        if mask is not None:
            affinity = affinity + mask[:, None, None]
        attended = (affinity.softmax(-1) @ values).transpose(1, 2).reshape(rows, -1, size)
        attended = linear(f"{layer}.attention.output.dense", attended)
        state = norm(f"{layer}.attention.output", state + drop(attended))
        inner = functional.gelu(linear(f"{layer}.intermediate.dense", state))
        if activations is not None:
            activations.append(inner)
        state = norm(f"{layer}.output", state + drop(linear(f"{layer}.output.dense", inner)))
    return (state[:, 0] * weights["score.weight"]).sum(-1) + weights["score.bias"]


def export(weights: Weights, path: Path) -> None:
    """As ONNX for one row, with a byte for each weight."""
    module = torch.nn.Module()
    # Only registered parameters are quantised.
    parameters = {name: torch.nn.Parameter(tensor) for name, tensor in weights.items()}
    module.weights = torch.nn.ParameterList(parameters.values())
    module.forward = lambda ids, parts: score(parameters, ids, parts)
    row = torch.zeros(1, 9, dtype=torch.int32)
    # Both tools give advice that does not apply to a network of one fixed row.
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        exact = Path(scratch) / "exact.onnx"
        torch.onnx.export(
            module,
            (row, row.clone()),
            exact,
            input_names=["ids", "parts"],
            output_names=["score"],
            dynamic_axes={name: {1: "tokens"} for name in ("ids", "parts")},
            opset_version=20,
            dynamo=False,
        )
        # Seven bits, because sums of eight-bit products overflow on processors without VNNI.
        quantize_dynamic(
            exact, path, per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
        )
