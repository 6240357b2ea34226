import json
import os
import signal

import pytest

from tests.cli.editors import code_server
from tests.cli.editors.processes import start_a_check_that_hangs, watches_below
from tests.support import is_running, need, until


@pytest.fixture(scope="module")
def vsix(tmp_path_factory):
    need(*code_server.PROGRAMS)
    return code_server.package(tmp_path_factory.mktemp("package"))


def test_the_status_bar_follows_runs_and_edits_and_ends_with_its_window(repo, out, home, vsix):
    name = "$(x) [a](b)"
    repo.write(".proofrun.yml", json.dumps({"checks": {name: {"command": ["sh", "check.sh"]}}}))
    repo.write(".vscode/settings.json", json.dumps({"proofrun.executable": "/usr/bin/false"}))
    shown = name.replace("$", "$\u200b")
    with code_server.window_on(repo.path, vsix, home) as window:
        window.shows("NOT RUN")
        assert f"{shown}: NOT RUN" in window.tooltip().inner_text()
        window.item.click()
        window.shows("PASS")

        window.open("check.sh")
        window.page.keyboard.type(" ")
        window.shows("PASS (unsaved)")
        window.page.keyboard.press("ControlOrMeta+s")
        window.shows("STALE")

        [watch] = watches_below(window.server_pid)
        repo.path.rename(away := repo.path.with_name("away"))  # so that it cannot restart yet
        os.kill(watch, signal.SIGKILL)
        until(lambda: "unknown" in window.item.inner_text(), "unknown")
        away.rename(repo.path)
        window.shows("STALE")

        [watch] = watches_below(window.server_pid)
        check = start_a_check_that_hangs(repo, out, window.item.click)
        window.page.goto("about:blank")
        until(lambda: not is_running(watch) and not is_running(check), "the watch and the check to end")


def test_it_is_inactive_until_the_workspace_is_trusted(repo, home, vsix):
    with code_server.window_on(repo.path, vsix, home, trusted=False) as window:
        window.open("check.sh")
        until(lambda: any(home.glob("data/logs/*/exthost*/remoteexthost.log")), "the extension host")
        [log] = home.glob("data/logs/*/exthost*/remoteexthost.log")
        until(lambda: "onStartupFinished" in log.read_text(), "extensions to start")
        assert "proofrun" not in log.read_text()
        assert (window.item.count(), watches_below(window.server_pid)) == (0, [])
        window.page.locator('[id="status.workspaceTrust"]').click()
        window.page.get_by_role("button", name="Trust", exact=True).click()
        window.shows("NOT RUN test")
