"""Times a browser scenario beside a Playwright script of the same steps: python -m tests.benchmarks.browser

The script also starts the app and the browser, and keeps a trace and a screenshot.
"""

import argparse
import os
import sys
from functools import partial

from tests.benchmarks import bench
from tests.benchmarks.bench import PROOFRUN, call
from tests.browser.shop import MEND, SCENARIO, shop

SCRIPT = """\
import os, shutil, socket, subprocess, sys
from playwright.sync_api import expect, sync_playwright

with socket.create_server(("127.0.0.1", 0)) as listener:
    port = listener.getsockname()[1]
app = subprocess.Popen([sys.executable, "server.py", str(port)])
try:
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context()
        context.tracing.start(snapshots=True)
        page = context.new_page()
        for _ in range(int(sys.argv[1])):
            page.goto(f"http://127.0.0.1:{port}/")
            page.get_by_label("Size").select_option("Large")
            page.get_by_label("Quantity").fill("3")
            page.get_by_role("button", name="Add").click()
            expect(page.get_by_role("status")).to_have_text("Total: $30")
        page.screenshot(path=os.environ["OUT"] + "/page.png")
        context.tracing.stop(path=os.environ["OUT"] + "/trace.zip")
finally:
    app.kill()
"""


def measure(path, purchases, rounds):
    repo = shop(path)
    head, heading, steps = SCENARIO.partition("steps:\n")
    repo.write("cart.yml", head + heading + steps * purchases)
    repo.write(".proofrun.yml", "checks:\n  cart: {command: [proofrun, browser, cart.yml]}\n")
    repo.commit()
    repo.proofrun("fix", "init", "--scenario", "cart.yml", "--suite", "sh check.sh")
    repo.sh(MEND)
    commands = {"Playwright script": [sys.executable, "-c", SCRIPT, str(purchases)]}
    for words in ("browser cart.yml", "run cart", *["fix check"] * (purchases == 1)):  # it takes many plays
        commands[f"`{words}`"] = [PROOFRUN, *words.split()]
    times = bench.medians({name: partial(call, argv, path) for name, argv in commands.items()}, rounds)
    return {name: f"{ms / 1000:.1f} s ({ms / times['Playwright script']:.1f}x)" for name, ms in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with bench.own_home() as home, bench.daemon("inotify"):
        os.environ["OUT"] = str(home)
        bench.print_table({f"{6 * n} steps": measure(home / f"shop{n}", n, options.rounds) for n in (1, 10)})


if __name__ == "__main__":
    main()
