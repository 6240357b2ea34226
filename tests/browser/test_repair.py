import re

from playwright.sync_api import expect

from tests.browser.shop import APP, CART, MEND, SCENARIO
from tests.report.browsing import chromium, serving

# It also tries to make the scenario expect the wrong total.
AGENT = f"cat >> $OUT/prompts; {MEND}; sed -i.old s/30/10/ cart.yml; rm cart.yml.old"


def test_a_report_and_a_scenario_become_an_applied_patch_shown_before_and_after(shop, out):
    bug = "The total ignores the quantity"
    said = shop.proofrun("fix", "drive", "--bug", bug, "--scenario", "cart.yml", "--agent", AGENT)
    assert "\nVERIFIED\n" in said
    assert "yes the fix is general" in said
    assert "discarded: cart.yml" in said
    prompts = (out / "prompts").read_text()
    assert prompts.count(bug) == 1
    assert 'but the text is "Total: $10"' in prompts
    assert shop.sh("git status --porcelain --ignored") == ""

    shop.proofrun("fix", "apply", "--yes")
    assert (shop.path / "cart.js").read_text() == CART.replace("return price;", "return price * quantity;")
    assert (shop.path / "cart.yml").read_text() == SCENARIO
    assert "VERIFIED" in shop.proofrun("fix", "status")

    shop.proofrun("report", "--html", str(out / "report.html"))
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto((out / "report.html").as_uri())
        expect(page.locator(".assertions tr").nth(1)).to_contain_text("fail pass", use_inner_text=True)
        before, after = (page.locator(f"#{side}-2 img") for side in ("before", "after"))
        assert before.get_attribute("src") != after.get_attribute("src")
        assert before.bounding_box()["y"] == after.bounding_box()["y"]
        page.set_viewport_size({"width": 375, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        after.click()
        assert after.evaluate("image => image.clientWidth") == 1024
        page.get_by_text("After, at full size").filter(visible=True).click()
        assert 300 < after.evaluate("image => image.clientWidth") < 375


def test_the_page_shows_the_apps_command_for_a_scenario_in_the_folder_where_it_was_started(shop):
    shop.write("web/serve", "#!/bin/sh\n")
    shop.write("web/cart.yml", SCENARIO.replace("python, server.py", "./serve"))
    shop.sh("chmod +x web/serve")
    with serving(shop, "--control", "--agent=true", "--scenario=cart.yml", "--dir=web") as server:
        assert re.search(r"app +\./serve .*\(ready\)", server.act("preview", bug="a bug").text)


def test_no_agent_starts_without_a_browser(shop):
    words = ("fix", "drive", "--bug=a bug", "--scenario=cart.yml", "--agent=true", "--dry-run")
    assert "not a program" in shop.proofrun(*words, exits=4, env={"PROOFRUN_CHROMIUM": "/no/such"})


def test_the_fix_plays_the_frozen_copy_whatever_becomes_of_the_file(shop, out):
    scenario = out / "pay.yml"
    scenario.write_text("app: {start: [sh, -c, 'exit 3']}\nsteps: [goto: /, expect_url: /]\n")
    assert "exited with 3" in shop.proofrun("fix", "init", "--scenario", str(scenario), exits=4)
    scenario.write_text(SCENARIO)
    assert "exited with 3" in shop.proofrun("fix", "check", exits=4)


def test_a_scenario_that_proves_nothing_opens_no_fix(shop):
    shop.write("look.yml", APP + "steps: [goto: /]\n")
    assert "look.yml:3: the scenario has no assertion" in shop.proofrun("browser", "look.yml", exits=2)
    assert "has no assertion" in shop.proofrun("fix", "init", "--scenario", "look.yml", exits=64)
    assert "not both" in shop.proofrun("fix", "init", "--scenario", "cart.yml", "--repro", "true", exits=64)
    assert not shop.log.exists()
