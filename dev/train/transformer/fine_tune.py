"""Fine-tunes one network on labelled excerpts."""

import random
import sys
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import network
import torch
from network import Weights
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

BATCH = 32
RATE = 1.5e-4
WARM_UP = 0.06
MAX_CONTEXT_TOKENS = 24
# The share of an excerpt's tokens that a step does not see, so that no one word decides.
TOKEN_DROPOUT = 0.05
# Some labels are wrong, as ordinary tools are not vetted.
SMOOTHING = 0.005


@dataclass
class Row:
    context: list[int]
    excerpt: list[int]
    attack: bool
    ordinary: bool
    showings: float

    def length(self) -> int:
        return len(self.context) + len(self.excerpt)


def row(tokenizer: Tokenizer, example: dict[str, Any]) -> Row:
    start, separator, unknown = map(tokenizer.token_to_id, ("[CLS]", "[SEP]", "[UNK]"))

    def ids(text: str) -> list[int]:
        pairs = pairwise([start, *tokenizer.encode(text).ids])
        return [token for previous, token in pairs if not previous == token == unknown]

    first = [start, *ids(example["context"])[:MAX_CONTEXT_TOKENS], separator]
    room = network.MAX_TOKENS - len(first) - 1
    second = [*ids(example["excerpt"])[:room], separator]
    return Row(first, second, example["attack"], example["ordinary"], example["showings"])


def tensors(rows: list[Row]) -> tuple[Tensor, Tensor, Tensor]:
    """The ids, the parts, and a mask that hides the padding."""
    width = max(map(Row.length, rows))
    ids = torch.tensor([(row.context + row.excerpt + [0] * width)[:width] for row in rows])
    parts = torch.arange(width) >= torch.tensor([[len(row.context)] for row in rows])
    return ids, parts.long(), (ids == 0) * -1e4


def epoch(rows: list[Row], chance: random.Random) -> list[list[Row]]:
    def thinned(row: Row) -> Row:
        kept = [token for token in row.excerpt[:-1] if chance.random() > TOKEN_DROPOUT]
        return replace(row, excerpt=kept + row.excerpt[-1:])

    shown = [thinned(row) for row in rows for _ in range(int(row.showings + chance.random()))]
    # Rows of like length share a batch, so that little time goes to padding.
    shown.sort(key=lambda row: row.length() + 4 * chance.random())
    batches = [shown[start : start + BATCH] for start in range(0, len(shown), BATCH)]
    chance.shuffle(batches)
    return batches


def mined(weights: Weights, rows: list[Row]) -> list[Row]:
    """Shows more often the ordinary text that the network suspects most, and the rest less."""
    ordinary = sorted((row for row in rows if row.ordinary), key=Row.length)
    scores = []
    with torch.no_grad():
        for start in range(0, len(ordinary), BATCH):
            scores += network.score(weights, *tensors(ordinary[start : start + BATCH])).tolist()
    ranked = sorted(zip(scores, ordinary, strict=True), key=lambda pair: -pair[0])
    return [row for row in rows if not row.ordinary] + [
        replace(row, showings=row.showings / 4 + 3 / (1 + rank / 400))
        for rank, (_, row) in enumerate(ranked)
    ]


def train(start: Weights, rows: list[Row], epochs: int, seed: int) -> Weights:
    torch.manual_seed(seed)
    chance = random.Random(seed)
    # Word vectors stay as they are, so that a word which training never saw keeps its meaning.
    weights = {
        name: tensor.clone().requires_grad_(name != network.WORDS) for name, tensor in start.items()
    }
    learned = [tensor for tensor in weights.values() if tensor.requires_grad]
    optimiser = torch.optim.AdamW(learned, RATE, fused=True)
    for number in range(epochs):
        batches = epoch(mined(weights, rows) if number else rows, chance)
        for step, batch in enumerate(batches):
            done = (number + (step + 0.5) / len(batches)) / epochs
            optimiser.param_groups[0]["lr"] = RATE * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            labels = torch.tensor([abs(row.attack - SMOOTHING) for row in batch])
            scores = network.score(weights, *tensors(batch), dropout=network.DROPOUT)
            functional.binary_cross_entropy_with_logits(scores, labels).backward()
            torch.nn.utils.clip_grad_norm_(learned, 1.0)
            optimiser.step()
            optimiser.zero_grad()
        print(f"Network {seed}: epoch {number + 1} of {epochs} is done.", file=sys.stderr)
    return {name: tensor.detach() for name, tensor in weights.items()}
