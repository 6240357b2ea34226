"""`proofrun ui`, and a real Chromium to look at it with."""

import http.client
import json
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import urljoin, urlsplit

from playwright.sync_api import expect, sync_playwright

from tests.support import PATIENCE

expect.set_options(timeout=1000 * PATIENCE)


class Server:
    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.1:"), self.url + process.stderr.read()
        self.port = urlsplit(self.url).port
        self.origin = f"http://127.0.0.1:{self.port}"
        self.home = urljoin(self.url, self.ask(self.url).getheader("Location"))

    def ask(self, url, method="GET", body=None, **headers):
        """The answer, with its body as `text`. Redirections are not followed."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, url.removeprefix(self.origin), body, headers)
            answer = connection.getresponse()
            answer.text = answer.read().decode(errors="replace")
            return answer
        finally:
            connection.close()

    def act(self, action, **fields):
        """Asks as the page does."""
        return self.ask(f"{self.home}actions/{action}", "POST", json.dumps(fields), Origin=self.origin)


@contextmanager
def serving(repo, *options):
    with repo.start("ui", "--no-open", *options, stderr=subprocess.PIPE) as process:
        try:
            yield Server(process)
        finally:
            process.kill()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        try:
            yield browser
        finally:
            browser.close()


def check_row(page, name="test"):
    return page.locator(f"#check-{name.encode().hex()}")
