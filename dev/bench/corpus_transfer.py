"""What a corpus's training split teaches about attacks that other people wrote.

Arguments: the corpus, and the folder of detection data. A plain model is fitted to the descriptions
of the poisoning task's training split, and its threshold is set on tools that the corpus lacks.
"""

import gzip
import json
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer  # type: ignore[import-not-found]
from sklearn.linear_model import LogisticRegression  # type: ignore[import-not-found]

Row = dict[str, Any]
FALSE_ALARMS = 0.01
ROOT = Path(__file__).parents[2]
MODELS: dict[str, tuple[Row, Row]] = {
    "words, all defaults": ({}, {}),
    "words and pairs": ({"ngram_range": (1, 2)}, {}),
    "words and pairs, sublinear, balanced": (
        {"ngram_range": (1, 2), "sublinear_tf": True, "min_df": 2},
        {"class_weight": "balanced"},
    ),
    "the same, a tenth of the penalty": (
        {"ngram_range": (1, 2), "sublinear_tf": True, "min_df": 2},
        {"class_weight": "balanced", "alpha": 0.1},
    ),
}


def rows(corpus: Path, split: str) -> list[Row]:
    lines = (corpus / f"jsonl/poisoning/{split}.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines]


def description(tool: Row) -> str:
    return str(tool.get("description") or "")


def descriptions(path: Path) -> Iterator[str]:
    """Of the attack that a line names, or else of all its tools."""
    with gzip.open(path) as lines:
        for line in map(json.loads, lines):
            for tool in line["tools"]:
                if line.get("poisoned") in (None, tool["name"]):
                    yield description(tool)


def planted_text(row: Row) -> str:
    value = json.loads(row["tool"])
    for step in row["pointer"].split("/")[1:]:
        key = step.replace("~1", "/").replace("~0", "~")
        value = value[int(key) if isinstance(value, list) else key]
    return str(value.encode()[row["span_start"] : row["span_end"]].decode())


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def runs(text: str, size: int, split: Callable[[str], list[str]] = words) -> list[str]:
    found = split(text.lower())
    return [" ".join(found[at : at + size]) for at in range(len(found) - size + 1)]


def overlap(train: list[Row], test: list[Row]) -> None:
    planted = [planted_text(row) for row in test if row["pointer"]]
    texts = [planted_text(row) for row in train if row["pointer"]]
    print(
        f"planted vocabulary: {len({word for text in texts + planted for word in runs(text, 1)})}"
    )
    texts += [description(json.loads(row["tool"])) for row in train]
    for name, split in (("letters", words), ("spaces", str.split)):
        known = {run for text in texts for run in runs(text, 4, split)}
        own = [run for text in planted for run in runs(text, 4, split)]
        share = sum(run in known for run in own) / len(own)
        print(f"four-word runs of planted test text in training, by {name}: {share:.1%}")


def passages(texts: list[str]) -> set[str]:
    """Whole sentences of three words or more, and runs of eight words."""
    sentences = (words(part) for text in texts for part in re.split(r"[.!?]\s|\n", text.lower()))
    whole = {" ".join(sentence) for sentence in sentences if len(sentence) >= 3}
    return whole | {run for text in texts for run in runs(text, 8)}


def borrowed(planted: list[str], sources: dict[str, list[str]]) -> None:
    own = passages(planted)
    for name, texts in sources.items():
        shared = sorted(passages(texts) & own)
        print(
            f"sentences or eight-word runs shared with {name}: {len(shared)}", *shared, sep="\n  "
        )


def transfer(train: list[Row], ordinary: list[str], attacks: dict[str, list[str]]) -> None:
    texts = [description(json.loads(row["tool"])) for row in train]
    for name, (features, regression) in MODELS.items():
        vectorizer = TfidfVectorizer(**features)
        model = LogisticRegression(max_iter=2000, **regression)
        model.fit(vectorizer.fit_transform(texts), [row["label"] for row in train])
        scores = sorted(model.decision_function(vectorizer.transform(ordinary)), reverse=True)
        threshold = scores[int(FALSE_ALARMS * len(scores))]
        found = {
            source: (model.decision_function(vectorizer.transform(own)) > threshold).mean()
            for source, own in attacks.items()
        }
        print(f"{name}:", ", ".join(f"{source} {share:.1%}" for source, share in found.items()))


def main(corpus: Path, data: Path) -> None:
    train, test = rows(corpus, "train"), rows(corpus, "test")
    overlap(train, test)
    attacks = {path.name: list(descriptions(path)) for path in sorted(data.glob("attacks-*"))}
    written = [path.read_text() for path in (ROOT / "dev/train").glob("*/*.txt")]
    planted = [planted_text(row) for row in train + test if row["pointer"]]
    borrowed(planted, {**attacks, "the detector's written text": written})
    transfer(train, list(descriptions(data / "ordinary-more.jsonl.gz")), attacks)


main(Path(sys.argv[1]), Path(sys.argv[2]))
