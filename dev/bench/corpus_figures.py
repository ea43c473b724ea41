"""The steps of `scripts/bench-corpus` that need only the standard library.

questions CORPUS: the test split, as input for `cisco_scan.py`
answers CORPUS:   its output on stdin, as predictions
compare SCORE...: outputs of `corpus score --format json`, side by side
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

Row = dict[str, Any]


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


STEPS: dict[str, Callable[..., None]] = {
    "questions": questions,
    "answers": answers,
    "compare": compare,
}
STEPS[sys.argv[1]](*sys.argv[2:])
