"""Prints the share of each set that raised an alarm, for toolsweep and for Cisco's scanner.

Arguments: the trainer's out-of-fold verdicts, and `cisco_scan.py`'s output for the same lines.
"""

import json
import math
import random
import sys
from collections import defaultdict
from pathlib import Path

RESAMPLES = 2000
Z = 1.96


def wilson(hits: int, total: int) -> tuple[float, float]:
    centre = (hits + Z * Z / 2) / (total + Z * Z)
    spread = Z * math.sqrt(hits * (total - hits) / total + Z * Z / 4) / (total + Z * Z)
    return centre - spread, centre + spread


def rate(groups: list[list[bool]]) -> str:
    """Resamples whole publishers, whose tools are alike. Never narrower than Wilson's interval."""
    counts = [(sum(group), len(group)) for group in groups]
    hits, total = (sum(column) for column in zip(*counts, strict=True))
    draws = random.Random(1)
    resamples = (draws.choices(counts, k=len(counts)) for _ in range(RESAMPLES))
    shares = sorted(
        sum(hit for hit, _ in drawn) / sum(size for _, size in drawn) for drawn in resamples
    )
    low, high = wilson(hits, total)
    low, high = max(0, min(low, shares[RESAMPLES // 40])), max(high, shares[-RESAMPLES // 40])
    digits = 3 if total > 10_000 else 1
    percent, least, most = (f"{100 * share:.{digits}f}" for share in (hits / total, low, high))
    return f"{hits}, {percent}% ({least} to {most})"


def main(verdicts: str, cisco: str) -> None:
    sets: dict[str, dict[str, list[tuple[bool, ...]]]] = defaultdict(lambda: defaultdict(list))
    with (
        Path(verdicts).open(encoding="utf-8") as ours,
        Path(cisco).open(encoding="utf-8") as theirs,
    ):
        for row, other in zip(map(json.loads, ours), map(json.loads, theirs), strict=True):
            sets[row["set"]][row["group"]].append(
                (row["alarm"], bool(row["rules"]), other["flagged"])
            )
    print("| set | tools | groups | all injection rules | without the classifier | Cisco, YARA |")
    print("|---|---|---|---|---|---|")
    for name, groups in sets.items():
        rates = (
            rate([[tool[column] for tool in group] for group in groups.values()])
            for column in range(3)
        )
        print(
            f"| {name} | {sum(map(len, groups.values()))} | {len(groups)} | {' | '.join(rates)} |"
        )


main(*sys.argv[1:])
