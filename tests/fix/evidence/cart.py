"""A web page with a bug, and a Playwright reproduction that leaves a screenshot."""

import pytest

from tests.fix.project import PYTEST, Shop
from tests.support import need

PAGE = """<!doctype html>
<meta charset="utf-8">
<title>Cart</title>
<body style="font: 20px sans-serif; margin: 24px">
<h1>Your cart</h1>
<p>Tea at $4 <input id="quantity" aria-label="Quantity" value="1" size="2"> <button>Update</button></p>
<p>Total: <strong id="total">$4</strong></p>
<script src="cart.js"></script>
"""
SCRIPT = """const total = (price, quantity) => price + quantity;
document.querySelector("button").onclick = () => {
  document.querySelector("#total").textContent = "$" + total(4, document.querySelector("#quantity").value);
};
"""
BROWSER_TEST = """import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright


def test_three_teas_cost_twelve():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 420, "height": 240})
        page.goto(Path("index.html").resolve().as_uri())
        page.fill("#quantity", "3")
        page.click("button")
        page.screenshot(path="screenshots/cart.png")
        assert page.inner_text("#total") == "$12"
"""
CONFIG = """checks:
  browser:
    command: [python, -m, pytest, -q, tests/test_cart.py]
    artifacts: [screenshots/*.png]
  page:
    command: [grep, -q, cart.js, index.html]
    required: true
"""


class Cart(Shop):
    @classmethod
    def make(cls, path):
        need("chromium")
        pytest.importorskip("playwright")
        cart = cls.empty(path)
        cart.write(".gitignore", "__pycache__/\nscreenshots/\n")
        cart.write(".proofrun.yml", CONFIG)
        cart.write("index.html", PAGE)
        cart.write("cart.js", SCRIPT)
        cart.write("tests/test_cart.py", BROWSER_TEST)
        cart.commit()
        return cart

    def mend(self):
        self.edit("cart.js", "price + quantity", "price * quantity")

    def prove(self):
        """Takes the fix to VERIFIED. The page says $43 before it and $12 after."""
        self.begin(repro=f"{PYTEST} tests/test_cart.py", suite=None)
        self.mend()
        return self.expect("VERIFIED")
