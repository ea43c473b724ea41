"""Times a report's list of servers in Chromium. The argument is the report's folder."""

import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, sync_playwright  # type: ignore[import-not-found]


def timed(page: Page, what: str, act: Callable[[], object]) -> None:
    """Until the count of matches has changed."""
    count = "document.getElementById('count')?.textContent"
    before, began = page.evaluate(count), time.perf_counter()
    act()
    while page.evaluate(count) in (before, "", None):
        pass
    print(f"  {what}: {time.perf_counter() - began:.2f} s, {page.evaluate(count)}")


with sync_playwright() as playwright:
    tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
        offline=True
    )
    address = (Path(sys.argv[1]) / "servers.html").as_uri()
    timed(tab, "the list opens", lambda: tab.goto(address))
    timed(tab, "a search", lambda: tab.fill("[name=q]", "server-12"))
    timed(tab, "a pivot", lambda: tab.fill("[name=dependency]", "package-0"))
