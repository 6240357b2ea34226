"""Records a browser's console and network, and knows when the page has gone quiet."""

import time
from typing import NamedTuple
from urllib.parse import unquote

from playwright.sync_api import BrowserContext, ConsoleMessage, Dialog, Page, Request, Response, WebError

POLL_MS = 25
_QUIET_SECONDS = 0.15
_NEVER_ENDING = ("eventsource", "websocket", "media")


class Exchange(NamedTuple):
    method: str
    url: str
    status: int | None
    """None if no response came."""
    failure: str = ""


class PageLog:
    def __init__(self, context: BrowserContext, origin: str) -> None:
        self._origin = origin
        self.console: list[str] = []
        self.errors: list[str] = []
        self.exchanges: list[Exchange] = []
        self._waiting: set[Request] = set()
        self._last_activity = 0.0
        context.on("console", self._logged)
        context.on("weberror", self._threw)
        context.on("dialog", self._asked)
        context.on("request", self._requested)
        context.on("response", self._answered)
        context.on("requestfinished", self._ended)
        context.on("requestfailed", self._failed)

    def local(self, text: str) -> str:
        """Takes the app's origin out of URLs, since its port differs in each run."""
        return text.replace(self._origin + "/", "/")

    @property
    def network(self) -> list[str]:
        return [f"{each.status or each.failure} {each.method} {each.url}" for each in self.exchanges]

    def latest(self, path: str, method: str | None) -> Exchange | None:
        """Returns the last exchange with the app at `path`. Its query counts only if `path` has one."""
        for each in reversed(self.exchanges):
            url = each.url if "?" in path else each.url.partition("?")[0]
            if unquote(url) == unquote(path) and method in (None, each.method):
                return each
        return None

    def settle(self, page: Page, seconds: float) -> None:
        """Waits for the requests that an action began, or an assertion could pass before its effect."""
        self._last_activity = time.monotonic()
        deadline = self._last_activity + seconds
        while (now := time.monotonic()) < deadline and (
            self._waiting or now < self._last_activity + _QUIET_SECONDS
        ):
            page.wait_for_timeout(POLL_MS)
        self._waiting.clear()  # a long poll delays only one step

    def _logged(self, message: ConsoleMessage) -> None:
        source = self.local(message.location.get("url", ""))
        text = self.local(message.text) + (f" ({source})" if source else "")
        self.console.append(f"{message.type}: {text}")
        # The browser asks for this icon on its own.
        if message.type in ("error", "assert") and source != "/favicon.ico":
            self.errors.append(text)

    def _threw(self, error: WebError) -> None:
        self.console.append(f"uncaught: {self.local(error.error.stack or error.error.message)}")
        self.errors.append(f"uncaught {error.error.name or 'error'}: {error.error.message}")

    def _asked(self, dialog: Dialog) -> None:
        self.console.append(f"{dialog.type} dialog: {dialog.message}")
        dialog.accept()

    def _requested(self, request: Request) -> None:
        if request.resource_type not in _NEVER_ENDING:
            self._waiting.add(request)

    def _answered(self, response: Response) -> None:
        self.exchanges.append(Exchange(response.request.method, self.local(response.url), response.status))

    def _ended(self, request: Request) -> None:
        self._waiting.discard(request)
        self._last_activity = time.monotonic()

    def _failed(self, request: Request) -> None:
        self._ended(request)
        # A response with no body, or one that the page did not read, is also reported as aborted.
        if request.failure != "net::ERR_ABORTED":
            self.exchanges.append(
                Exchange(request.method, self.local(request.url), None, request.failure or "")
            )
