"""How large graph.html is, and how long Chromium takes to show it.

    python benchmarks/page_speed.py PROJECT COLUMN...

Times are CPU time of the page's thread, with layout and painting, so that other work on the
machine does not count. Each is the median over fresh tabs.
"""

import shutil
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

from playwright.sync_api import Browser, sync_playwright

RUNS = 3
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
SHOWN = """(hash) => new Promise((resolve) => {
    const painted = () => requestAnimationFrame(() => setTimeout(resolve));
    new MutationObserver(painted).observe(document.body, {attributes: true});
    location.hash = hash;
})"""


def measure(browser: Browser, file: Path, columns: list[str]) -> dict[str, float]:
    page = browser.new_page(viewport={"width": 1600, "height": 900})
    page.set_default_timeout(300_000)
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def clock() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "ThreadTime")

    page.goto(file.as_uri())
    page.wait_for_selector("body[data-shown]")
    times = {"overview": clock()}
    for column in columns:
        started = clock()
        page.evaluate(SHOWN, urlencode({"node": column}))
        times[column] = clock() - started
    page.close()
    return times


def main(project: str, *columns: str) -> None:
    file = Path(project).resolve() / "konstruct-out/graph.html"
    print(f"{file.stat().st_size / 1e6:.1f} MB")
    runs = defaultdict(list)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for _ in range(RUNS):
            for name, seconds in measure(browser, file, list(columns)).items():
                runs[name].append(seconds)
    for name, seconds in runs.items():
        print(f"{median(seconds) * 1000:6.0f} ms  {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
