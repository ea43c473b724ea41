"""Fine-tunes a network without each fold, and averages them into the one that ships.

Arguments: a folder with `examples.jsonl`, which also takes the results, and the base model, by its
name on the hub or as a folder. A run with the same examples, base and code is not repeated.
"""

import hashlib
import json
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import fine_tune
import network
import pruning
import torch
import vocabulary
from fine_tune import Row
from huggingface_hub import snapshot_download
from network import Weights

LAYERS = 6
EPOCHS = 2


def train_fold(start: Weights, rows: list[Row], fold: int, threads: int) -> Weights:
    torch.set_num_threads(threads)
    return fine_tune.train(start, rows, EPOCHS, fold)


def train(folder: Path, base: Path) -> None:
    lines = (folder / "examples.jsonl").read_text(encoding="utf-8").removesuffix("\n").split("\n")
    examples = [json.loads(line) for line in lines]
    tokens = (base / "vocab.txt").read_text(encoding="utf-8").removesuffix("\n").split("\n")
    kept = vocabulary.choose(tokens, (row["context"] + row["excerpt"] for row in examples))
    tokens = [tokens[at] for at in kept]
    (folder / "vocabulary.txt").write_text("\n".join(tokens) + "\n", encoding="utf-8")
    tokenizer = vocabulary.tokenizer(tokens)
    rows = [fine_tune.row(tokenizer, example) for example in examples]
    start = pruning.narrowed(network.load(base, LAYERS, kept), rows)

    folds = sorted({row["fold"] for row in examples})
    cores = len(os.sched_getaffinity(0))
    workers = min(cores, len(folds))
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        jobs = []
        for fold in folds:
            others = [row for row, of in zip(rows, examples, strict=True) if of["fold"] != fold]
            jobs.append(pool.submit(train_fold, start, others, fold, cores // workers))
        trained = [job.result() for job in jobs]
    for fold, weights in zip(folds, trained, strict=True):
        network.export(weights, folder / f"without-{fold}.onnx")
    # The networks stay close to their common start, so their mean works, and has seen every fold.
    mean = {name: torch.stack([weights[name] for weights in trained]).mean(0) for name in start}
    network.export(mean, folder / "mean.onnx")


def main(work: str, base: str) -> None:
    folder, stamp = Path(work), Path(work) / "trained-from"
    inputs = [folder / "examples.jsonl", *sorted(Path(__file__).parent.glob("*.py"))]
    digest = hashlib.sha256(b"".join([base.encode(), *map(Path.read_bytes, inputs)])).hexdigest()
    if stamp.exists() and stamp.read_text() == digest:
        print(f"Nothing changed, so the networks in {folder} are used again.", file=sys.stderr)
        return
    stamp.unlink(missing_ok=True)
    if not Path(base).is_dir():
        base = snapshot_download(base, allow_patterns=["model.safetensors", "vocab.txt"])
    train(folder, Path(base))
    stamp.write_text(digest)


if __name__ == "__main__":
    main(*sys.argv[1:])
