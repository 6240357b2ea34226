"""Photographs `proofrun ui`. From the repository's root: `python -m docs.pictures.page`."""

from pathlib import Path

from playwright.sync_api import expect

from tests.benchmarks.bench import own_home
from tests.fix.project import Shop
from tests.report.browsing import chromium, serving
from tests.support import Repo

CONFIG = """\
checks:
  test: {command: [python, -m, pytest, -q, --color=yes], required: true}
  lint: {command: [ruff, check, --no-cache, --select=F, .], required: true}
  docs: {command: [grep, -q, total, README.md], required: true, inputs: [README.md]}
"""


def shop_with_a_proven_fix(home: Path) -> Shop:
    Repo.with_one_check(home / "billing").green()
    shop = Shop.make(home / "shop")
    shop.write(".proofrun.yml", CONFIG)
    shop.write("README.md", "total(price, n)\n")
    shop.commit()
    shop.proofrun("run-all", exits=1)
    shop.begin()
    shop.mend()
    shop.expect("VERIFIED")
    shop.proofrun("run", "test")
    return shop


def main() -> None:
    with own_home() as home, serving(shop_with_a_proven_fix(home)) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 940, "height": 600}, device_scale_factor=1.5)
        page.goto(server.url)
        expect(page.locator("#places [data-status]")).to_have_text(["STALE", "VERIFIED", "PASS"])
        page.screenshot(path=Path(__file__).with_name("page.png"), full_page=True)


if __name__ == "__main__":
    main()
