"""The packaged extension in a real VS Code: code-server on loopback, seen through Chromium."""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import expect, sync_playwright

from tests.support import PATIENCE, ROOT, until

PROGRAMS = ("code-server", "chromium", "npm")
_SOURCE = ROOT / "editors/vscode"
_PATIENCE_MS = 2000 * PATIENCE  # a whole editor starts
_SETTINGS = {
    "chat.disableAIFeatures": True,
    "extensions.autoCheckUpdates": False,
    "files.autoSave": "off",
    "git.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
    "telemetry.telemetryLevel": "off",
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}


def package(scratch):
    """The .vsix, made by the documented command from a copy of the source."""
    copy = shutil.copytree(_SOURCE, scratch / "vscode")
    subprocess.run(["npm", "run", "package"], cwd=copy, check=True, stdin=subprocess.DEVNULL)
    return copy / "proofrun.vsix"


class Window:
    def __init__(self, page, server_pid):
        self.page, self.server_pid = page, server_pid
        self.item = page.locator('[id="proofrund.proofrun.status"]')

    def shows(self, text):
        expect(self.item).to_have_text(text, timeout=_PATIENCE_MS)

    def open(self, name):
        self.page.get_by_role("treeitem", name=name).click()
        self.page.locator(f'.monaco-editor[data-uri$="/{name}"] .view-lines').click()

    def tooltip(self):
        self.page.mouse.move(0, 0)
        self.item.hover()
        tooltip = self.page.locator(".workbench-hover")
        tooltip.wait_for()
        return tooltip


@contextmanager
def window_on(folder, vsix, scratch, trusted=True, scale=1):
    with _server(vsix, scratch, trusted) as (url, pid), sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        page = browser.new_page(viewport={"width": 900, "height": 500}, device_scale_factor=scale)
        page.set_default_timeout(_PATIENCE_MS)
        page.goto(f"{url}?folder={quote(str(folder))}")
        yield Window(page, pid)


@contextmanager
def _server(vsix, scratch, trusted):
    # The editor takes its PATH from a login shell, which drops the virtual environment.
    machine = {"proofrun.executable": shutil.which("proofrun")}
    for scope, settings in (("User", _SETTINGS), ("Machine", machine)):
        (scratch / "data" / scope).mkdir(parents=True)
        (scratch / "data" / scope / "settings.json").write_text(json.dumps(settings))
    program = Path(shutil.which("code-server")).resolve()  # conda-forge's script does not follow links
    command = [program, "--user-data-dir", scratch / "data", "--extensions-dir", scratch / "extensions"]
    env = os.environ | {"EXTENSIONS_GALLERY": "{}"}  # no marketplace
    env["PATH"] = f"{program.parent}{os.pathsep}{env['PATH']}"  # it needs the Node.js that it came with
    subprocess.run([*command, "--install-extension", vsix], env=env, check=True)
    command += ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-proxy"]
    command += ["--disable-telemetry", "--disable-update-check"]
    command += ["--disable-workspace-trust"] if trusted else []
    log = scratch / "code-server.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    try:
        address = until(lambda: re.search(r"http://127\.0\.0\.1:\d+/", log.read_text()), "code-server")
        yield address[0], server.pid
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
