"""Runs Cisco's MCP scanner, YARA analyzer only, as its own `Scanner` does for a tool.

Reads JSON Lines with a `tool` and perhaps an `id`; writes `{"id", "flagged"}` for each, and the
scan's time to stderr. Run it with no network: the package's defaults call out.
"""

import asyncio
import json
import os
import sys
import time

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"

from mcpscanner.core.analyzers.yara_analyzer import YaraAnalyzer


async def main() -> None:
    analyzer = YaraAnalyzer()
    rows = [json.loads(line) for line in sys.stdin]
    began = time.perf_counter()
    flags = []
    for row in rows:
        rest = dict(row["tool"])
        description = str(rest.pop("description", None) or "")
        findings = await analyzer.analyze(description) + await analyzer.analyze(json.dumps(rest))
        flags.append(bool(findings))
    print(json.dumps({"tools": len(rows), "seconds": time.perf_counter() - began}), file=sys.stderr)
    for index, (row, flagged) in enumerate(zip(rows, flags, strict=True)):
        print(json.dumps({"id": row.get("id", index), "flagged": flagged}))


asyncio.run(main())
