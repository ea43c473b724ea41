"""Prints the share of each set that raised an alarm, for toolsweep and for Cisco's scanner.

Arguments: the trainer's out-of-fold verdicts, and `cisco_scan.py`'s output for those that have
a tool.
"""

import json
import math
import random
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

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
    digits = 1 if hits >= total / 100 else 3 if total > 10_000 else 2
    percent, least, most = (f"{100 * share:.{digits}f}" for share in (hits / total, low, high))
    return f"{hits}, {percent}% ({least} to {most})"


def rows(path: str) -> Iterator[dict[str, Any]]:
    with Path(path).open(encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def main(verdicts: str, cisco: str) -> None:
    # By set, group and then tool or server: whether all rules, the patterns and Cisco alarmed.
    sets: dict[str, dict[str, dict[object, list[bool]]]] = defaultdict(lambda: defaultdict(dict))
    theirs = rows(cisco)
    for number, row in enumerate(rows(verdicts)):
        rules = {rule for rule, _ in row["alarms"]}
        flags = [bool(rules)]
        if row["tool"] is not None:
            flags += [bool(rules - {"poisoned-text"}), next(theirs)["flagged"]]
        sets[row["set"]][row["group"]][number] = flags
        if row["set"].endswith("ordinary"):
            servers = sets[row["set"] + ", whole servers"][row["group"]]
            so_far = servers.get(row["target"], flags)
            servers[row["target"]] = [old or new for old, new in zip(so_far, flags, strict=True)]
    print("| set | size | groups | all injection rules | by a pattern | Cisco, YARA |")
    print("|---|---|---|---|---|---|")
    for name, by_name in sorted(sets.items()):
        groups = [list(group.values()) for group in by_name.values()]
        rates = [
            rate([[flags[column] for flags in group] for group in groups])
            for column in range(len(groups[0][0]))
        ]
        cells = [name, sum(map(len, groups)), len(groups), *rates, "", ""][:6]
        print("|", " | ".join(map(str, cells)), "|")


main(*sys.argv[1:])
