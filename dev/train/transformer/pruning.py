"""Narrows each feed-forward layer, where most of the network's time and size goes."""

import random

import fine_tune
import network
import torch
from fine_tune import Row
from network import Weights
from torch import Tensor

NEURONS = 384
SAMPLE_ROWS = 1024
RIDGE = 0.01


def narrowed(weights: Weights, rows: list[Row]) -> Weights:
    """Keeps the neurons that matter most on this text, and refits them to stand in for the rest."""
    weights = dict(weights)
    for index, activations in enumerate(sample_activations(weights, rows)):
        inner, outer = (
            f"encoder.layer.{index}.{part}.dense" for part in ("intermediate", "output")
        )
        old, mean = weights[f"{outer}.weight"], activations.mean(0)
        centred = activations - mean
        kept = (centred.std(0) * old.norm(dim=0)).topk(NEURONS).indices.sort().values
        products = centred[:, kept].T @ centred
        ridge = RIDGE * products[:, kept].diag().mean()
        new = torch.linalg.solve(
            products[:, kept] + ridge * torch.eye(NEURONS),
            products @ old.T + ridge * old[:, kept].T,
        ).T
        weights[f"{outer}.bias"] = weights[f"{outer}.bias"] + old @ mean - new @ mean[kept]
        weights[f"{outer}.weight"] = new.contiguous()
        for kind in ("weight", "bias"):
            weights[f"{inner}.{kind}"] = weights[f"{inner}.{kind}"][kept]
    return weights


def sample_activations(weights: Weights, rows: list[Row]) -> list[Tensor]:
    """For each layer, a row for each token. No label is used, so the folds may share the result."""
    sample = random.Random(0).sample(rows, min(len(rows), SAMPLE_ROWS))
    by_batch = []
    for start in range(0, len(sample), fine_tune.BATCH):
        ids, parts, mask = fine_tune.tensors(sample[start : start + fine_tune.BATCH])
        by_layer: list[Tensor] = []
        network.score(weights, ids, parts, mask, activations=by_layer)
        by_batch.append([layer[ids[:, : layer.shape[1]] != 0] for layer in by_layer])
    return [torch.cat(batches) for batches in zip(*by_batch, strict=True)]
