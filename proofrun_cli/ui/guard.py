"""Controls who may use the page's server, and what a browser may do with its responses."""

from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from proofrund.report.html.page import LIVE_POLICY

_HEADERS = {
    "Content-Security-Policy": LIVE_POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
# On any port, so that `ssh -L` works. A site that rebinds its own name to loopback still sends that name.
_HOSTS = ("127.0.0.1", "localhost")


def is_from_the_page(headers: Headers) -> bool:
    """True if the page itself sent the request, and not another site or another port of this host."""
    return headers.get("origin") == f"http://{headers.get('host')}"


class Guard:
    """Admits only requests to a loopback name whose path starts with the token, and adds security headers.

    The token is not a cookie, because a cookie would be sent to every other port of this host too.
    """

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = (
            self._app
            if self._admits(scope)
            else PlainTextResponse("Use the address that `proofrun ui` printed.", 403)
        )
        await app(scope, receive, send_with_headers)

    def _admits(self, scope: Scope) -> bool:
        host = Headers(scope=scope).get("host", "").partition(":")[0]
        token = scope["raw_path"][1:].partition(b"/")[0]
        return host in _HOSTS and compare_digest(token, self._token)
