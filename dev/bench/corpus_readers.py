"""Fails unless Hugging Face `datasets`, DuckDB and `mlcroissant` each read every row of a corpus.

Arguments: the corpus, and the DuckDB program.
"""

import json
import subprocess
import sys
from pathlib import Path

import mlcroissant  # type: ignore[import-not-found]

from datasets import load_dataset  # type: ignore[attr-defined]  # mypy finds the crate's folder


def main(folder: Path, duckdb: str) -> None:
    croissant = mlcroissant.Dataset(jsonld=folder / "croissant.json")  # Raises unless it is valid.
    if warnings := croissant.metadata.ctx.issues.warnings:
        sys.exit(f"mlcroissant warns: {warnings}")
    for part in json.loads((folder / "corpus.json").read_text())["parts"]:
        task, split = part["task"], part["split"]
        with (folder / f"jsonl/{task}/{split}.jsonl").open(encoding="utf-8") as lines:
            rows = [json.loads(line) for line in lines]
        ids = [row["id"] for row in rows]
        query = f"SELECT id FROM 'parquet/{task}/{split}.parquet'"
        from_duckdb = json.loads(
            subprocess.check_output([duckdb, "-json", "-c", query], cwd=folder)
        )
        records = croissant.records(f"{task}_{split}")
        agreement = {
            "datasets": load_dataset(str(folder), task, split=split).to_list() == rows,
            "DuckDB": [row["id"] for row in from_duckdb] == ids,
            "mlcroissant": [record[f"{task}_{split}/id"].decode() for record in records] == ids,
        }
        for reader, agrees in agreement.items():
            if not agrees:
                sys.exit(f"{reader} reads other rows from {task}/{split} than its JSON Lines hold")
        print(f"{task}/{split}: {len(rows)} rows in {', '.join(agreement)}")


main(Path(sys.argv[1]), sys.argv[2])
