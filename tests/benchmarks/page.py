"""Times the live page in Chromium, over a long log: python -m tests.benchmarks.page"""

import argparse
import time

from tests.benchmarks import bench
from tests.long_log import lengthen_log
from tests.pages.browsing import chromium, serving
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


def measure(repo, browser, rounds):
    started = time.perf_counter()
    with serving(repo) as server:
        start_up = (time.perf_counter() - started) * 1000
        page = browser.new_page()

        def open_at(url):
            page.goto(url)
            shows(page, "PASS")
            assert page.locator(".run").count() == 25

        def edit(text, state):
            repo.write("src/app.txt", text)
            shows(page, state)

        def leave():
            page.goto("about:blank")

        started = time.perf_counter()
        open_at(server.url)
        first = (time.perf_counter() - started) * 1000
        middle = f"{server.home}?before={repo.log.stat().st_size // 2}"
        opening = {
            "Opening it again": (leave, lambda: open_at(server.url)),
            "A page from the middle of the log": (leave, lambda: open_at(middle)),
            "An edit shows as STALE": (lambda: edit("good\n", "PASS"), lambda: edit("bad\n", "STALE")),
        }
        times = {"`ui` prints its address": start_up, "The first opening": first}
        for name, contender in opening.items():
            times |= bench.medians({name: contender}, rounds)
        return {name: f"{milliseconds:,.0f} ms" for name, milliseconds in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10)
    rounds = parser.parse_args().rounds
    columns = {}
    with bench.own_home() as home, chromium() as browser:
        for records in (100, 100_000):
            repo = Repo.with_one_check(home / f"log{records}")
            repo.green()
            lengthen_log(repo.path, records)
            assert repo.status() == "PASS"
            columns[f"{records:,} records"] = measure(repo, browser, rounds)
    bench.print_table(columns)


if __name__ == "__main__":
    main()
