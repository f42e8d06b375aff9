"""How long the web page takes to open a long thread beside a short one, and what it downloads.

    python contrib/benchmarks/web_page.py

The time is from the start of the navigation until the latest messages are drawn, in Chromium from
PATH. The two threads take turns, and the first round of each is left out.
"""

import itertools
import shutil
import statistics
import tempfile
from contextlib import ExitStack
from pathlib import Path

import _harness as harness
from playwright.sync_api import Browser, Page, sync_playwright

from cognix.testing import Service

SIZES = (100, 100_000)
QUESTION = "How do I cap what I spend?"
ANSWER = "Set **`spend_cap_usd`**.\n\n1. Open Spend\n2. Type the amount\n\nIt applies at once."
STOPWATCH = """
window.drawn = new Promise((resolve) => new MutationObserver(() => {
  if (document.querySelector(".column:not(.unready) .prose p")) resolve(performance.now());
}).observe(document, { subtree: true, childList: true, attributes: true }));
"""
DOWNLOADED = """performance.getEntries()
  .filter((entry) => entry.encodedBodySize && !entry.name.includes("/api/"))
  .reduce((sum, entry) => sum + entry.encodedBodySize, 0)"""


def with_thread(folder: Path, size: int) -> Service:
    service = Service(folder / str(size), {})
    harness.fill_thread(service, itertools.islice(itertools.cycle([QUESTION, ANSWER]), size))
    return service


def signed_in(browser: Browser, service: Service) -> Page:
    page = browser.new_page(service_workers="block")
    page.add_init_script(STOPWATCH)
    login = service.call("POST", "/tokens", {"scope": "login"})
    page.goto(f"{service.url}/web/#login={login['token']}")
    page.evaluate("drawn")
    return page


def opening_time(page: Page) -> float:
    page.reload(wait_until="commit")
    return float(page.evaluate("drawn"))


def main() -> None:
    rounds = harness.parser(__doc__, rounds=15).parse_args().rounds
    print(harness.machine(), end="\n\n")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        chromium = stack.enter_context(sync_playwright()).chromium
        browser = chromium.launch(executable_path=shutil.which("chromium"))
        pages = [
            signed_in(browser, stack.enter_context(with_thread(folder, size))) for size in SIZES
        ]
        times = [[opening_time(page) for page in pages] for _ in range(rounds)]
        medians = [statistics.median(column) for column in zip(*times, strict=True)]
        harness.print_table(
            ["Messages", "Median time to open", "Against the short thread"],
            (
                [f"{size:,}", f"{median:.0f} ms", f"{median / medians[0]:.2f}×"]
                for size, median in zip(SIZES, medians, strict=True)
            ),
        )
        print(f"\nThe page's own files: {pages[0].evaluate(DOWNLOADED) / 1000:.0f} KB, compressed")


if __name__ == "__main__":
    harness.run(main)
