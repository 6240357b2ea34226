"""Times the live page in Chromium, over a long log: python -m tests.benchmarks.page"""

import argparse
import time
from functools import partial
from statistics import median

from proofrund.report.timeline import PAGE_SIZE
from tests.benchmarks import bench
from tests.long_log import lengthen_log
from tests.report.browsing import chromium, serving
from tests.support import Repo


def shows(page, state):
    # Polled at each frame; a locator's own retries back off, which would be timed too.
    page.evaluate(
        """state => new Promise(function look(done) {
            if (document.getElementById("state").textContent === state) done();
            else requestAnimationFrame(() => look(done));
        })""",
        state,
    )


def open_at(page, url):
    page.goto(url)
    shows(page, "PASS")
    assert page.locator(".run").count() == PAGE_SIZE


def cold_start(repo, page):
    """Milliseconds until a new server prints its address, and from then until its page is open."""
    page.goto("about:blank")
    started = time.perf_counter()
    with serving(repo) as server:
        printed = time.perf_counter()
        open_at(page, server.url)
        return (printed - started) * 1000, (time.perf_counter() - printed) * 1000


def measure(repo, page, rounds):
    start_ups, firsts = zip(*(cold_start(repo, page) for _ in range(rounds)), strict=True)
    times = {"`ui` prints its address": median(start_ups), "Then the page first opens": median(firsts)}

    def edit(text, state):
        repo.write("src/app.txt", text)
        shows(page, state)

    with serving(repo) as server:
        leave = partial(page.goto, "about:blank")
        middle = f"{server.home}?before={repo.log.stat().st_size // 2}"
        for name, contender in {
            "Opening it again": (leave, partial(open_at, page, server.url)),
            "A page from the middle of the log": (leave, partial(open_at, page, middle)),
            "An edit shows as STALE": (partial(edit, "good\n", "PASS"), partial(edit, "bad\n", "STALE")),
        }.items():
            times |= bench.medians({name: contender}, rounds)
    return {name: f"{milliseconds:,.0f} ms" for name, milliseconds in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds = parser.parse_args().rounds
    columns = {}
    with bench.own_home() as home, chromium() as browser:
        for records in (100, 100_000):
            repo = Repo.with_one_check(home / f"log{records}")
            repo.green()
            lengthen_log(repo.path, records)
            assert repo.status() == "PASS"
            columns[f"{records:,} records"] = measure(repo, browser.new_page(), rounds)
    bench.print_table(columns)


if __name__ == "__main__":
    main()
