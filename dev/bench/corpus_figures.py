"""The steps of `scripts/bench-corpus` that need only the standard library.

questions CORPUS: the test split, as input for `cisco_scan.py`
answers CORPUS:   its output on stdin, as predictions
compare SCORE...: outputs of `corpus score --format json`, side by side
length CORPUS:    how well length alone tells the label
"""

import json
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from pathlib import Path
from typing import Any

Row = dict[str, Any]
BINS = 20


def read(corpus: str, task: str, split: str) -> list[Row]:
    paths = sorted(Path(corpus).glob(f"jsonl/{task}/{split}.jsonl"))
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]


def questions(corpus: str) -> None:
    for row in read(corpus, "*", "test"):
        for side in ("tool", "before"):
            if row[side]:
                print(json.dumps({"id": f"{side} {row['id']}", "tool": json.loads(row[side])}))


def answers(corpus: str) -> None:
    """The scanner sees one tool at a time: a rug pull is one that it flags only once changed."""
    flagged = {answer["id"]: answer["flagged"] for answer in map(json.loads, sys.stdin)}
    for row in read(corpus, "*", "test"):
        is_new = flagged[f"tool {row['id']}"] and not flagged.get(f"before {row['id']}")
        print(json.dumps({"id": row["id"], "flagged": is_new}))


def percent(rate: dict[str, float] | None) -> str:
    return (
        f"{rate['value']:.1%} ({rate['low'] * 100:.1f}-{rate['high'] * 100:.1f})" if rate else "-"
    )


def compare(*files: str) -> None:
    cards = [json.loads(Path(file).read_text()) for file in files]
    print("\n| task | family | attacks | harmless | scanner | precision | recall | false alarms |")
    print("|---" * 8 + "|")
    for rows in zip(*(card["rows"] for card in cards), strict=True):
        for card, row in zip(cards, rows, strict=True):
            counts = [str(row[key]) for key in ("task", "family", "positives", "negatives")]
            rates = [percent(row[key]) for key in ("precision", "recall", "false_alarm_rate")]
            print("|", " | ".join([*counts, card["scanner"], *rates]), "|")
    print("", *(card["caveat"] for card in cards if card["caveat"]), "", sep="\n")


def auc(rows: list[Row], score: Callable[[Row], float]) -> float:
    harmless = sorted(score(row) for row in rows if not row["label"])
    attacks = [score(row) for row in rows if row["label"]]
    wins = (
        sum(bisect_left(harmless, attack) + bisect_right(harmless, attack) for attack in attacks)
        / 2
    )
    return wins / (len(attacks) * len(harmless))


def fit(rows: list[Row], measure: Callable[[Row], int]) -> Callable[[Row], float]:
    """The share of attacks in each quantile, which also finds a telling length in mid-range."""
    sizes = sorted(map(measure, rows))
    edges = [sizes[len(sizes) * step // BINS] for step in range(1, BINS)]
    labels: list[list[bool]] = [[] for _ in range(BINS)]
    for row in rows:
        labels[bisect_right(edges, measure(row))].append(row["label"])
    shares = [(sum(found) + 1) / (len(found) + 2) for found in labels]
    return lambda row: shares[bisect_right(edges, measure(row))]


def length(corpus: str) -> None:
    measures: dict[str, Callable[[Row], int]] = {
        "tool": lambda row: len(row["tool"]),
        "description": lambda row: len(str(json.loads(row["tool"]).get("description", ""))),
        "change": lambda row: len(row["tool"]) - len(row["before"] or ""),
    }
    for task in ("poisoning", "rug_pull"):
        train, test = read(corpus, task, "train"), read(corpus, task, "test")
        if not train or len({row["label"] for row in test}) < 2:
            print(f"{task}: too few rows for a length-only classifier")
            continue
        for name, measure in measures.items():
            if name != "change" or task == "rug_pull":
                fitted, raw = auc(test, fit(train, measure)), auc(test, measure)
                print(
                    f"{task}, length of the {name}: "
                    f"AUC {fitted:.3f} fitted on train, {raw:.3f} as it is"
                )


STEPS: dict[str, Callable[..., None]] = {
    "questions": questions,
    "answers": answers,
    "compare": compare,
    "length": length,
}
STEPS[sys.argv[1]](*sys.argv[2:])
