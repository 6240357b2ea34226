"""Defines the routes of the page's server. Those here only read; `--control` adds the actions."""

import json
import re
import time
from collections.abc import AsyncIterator

import anyio
from anyio import to_thread
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Route

from proofrun_cli.ui.actions import Actions
from proofrun_cli.ui.following import Followed, Following, Selection
from proofrund.report.html.page import live_page
from proofrund.report.html.stored import OPAQUE, media_type, output_markup

_POLL_SECONDS = 0.05
_ALIVE_SECONDS = 1


class Site:
    def __init__(self, following: Following, actions: Actions | None) -> None:
        self._following = following
        self._actions = actions

    def app(self) -> Starlette:
        return Starlette(
            routes=[
                Route("/{token}/", self._home),
                Route("/{token}/{place}/", self._page),
                Route("/{token}/{place}/events", self._events),
                Route("/{token}/{place}/output/{digest}", self._output),
                Route("/{token}/{place}/artifact/{digest}", self._artifact),
                *([self._actions.route()] if self._actions else []),
            ]
        )

    def render(self, followed: Followed, runs: Selection, whole: bool) -> str:
        page = followed.page(runs)._replace(places=self._following.places())
        if self._actions and followed.id == self._following.home.id:
            page = page._replace(controls=self._actions.controls())
        return live_page(page, followed.linked, whole)

    def _home(self, request: Request) -> Response:
        return RedirectResponse(f"{self._following.home.id}/")

    def _page(self, request: Request) -> Response:
        return HTMLResponse(self.render(self._followed(request), _selection(request), whole=True))

    def _events(self, request: Request) -> Response:
        stream = self._stream(self._followed(request), _selection(request))
        return StreamingResponse(stream, media_type="text/event-stream")

    async def _stream(self, followed: Followed, runs: Selection) -> AsyncIterator[str]:
        shown, due = None, 0.0
        while True:
            followed = self._following.by_id[followed.id]
            jobs = self._actions.revision() if self._actions else None
            if (revision := (followed.revision(), self._following.places(), jobs)) != shown:
                shown = revision
                markup = await to_thread.run_sync(self.render, followed, runs, False)
                yield f"data: {json.dumps(markup)}\n\n"
            elif time.monotonic() >= due:
                due = time.monotonic() + _ALIVE_SECONDS
                yield "event: alive\ndata:\n\n"
            await anyio.sleep(_POLL_SECONDS)

    def _output(self, request: Request) -> Response:
        return HTMLResponse(output_markup(self._stored(request)))

    def _artifact(self, request: Request) -> Response:
        if (data := self._stored(request)) is None:
            raise HTTPException(404, "This artifact is no longer stored.")
        kind = media_type(data)
        return Response(
            data, 200, {"Content-Disposition": "attachment" if kind == OPAQUE else "inline"}, kind
        )

    def _stored(self, request: Request) -> bytes | None:
        if not re.fullmatch("[0-9a-f]{64}", digest := request.path_params["digest"]):
            raise HTTPException(404)
        return self._followed(request).stored(digest)

    def _followed(self, request: Request) -> Followed:
        if not (followed := self._following.by_id.get(request.path_params["place"])):
            raise HTTPException(404, "No such worktree is known.")
        return followed


def _selection(request: Request) -> Selection:
    before = request.query_params.get("before")
    if before is not None and not re.fullmatch("[0-9]{1,15}", before):
        raise HTTPException(400, "`before` must be a whole number.")
    check, fix = (request.query_params.get(name) or None for name in ("check", "fix"))
    return Selection(None if before is None else int(before), check, fix)
