"""Tracks what one editor has open, and sends it each change of status."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from proofrun_cli.lsp import marks
from proofrun_cli.lsp.buffers import UnsavedBuffers
from proofrun_cli.lsp.following import Place, Status, follow, place_of
from proofrun_cli.lsp.outline import Outline
from proofrun_cli.lsp.running import Runs
from proofrund import __version__
from proofrund.checks.json_report import Update, unknown_update
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.text import storable

STATUS = "proofrun/status"


@dataclass
class _Followed:
    stop: Callable[[], None]
    update: Update | None = None
    told: Status | None = None


class Session(LanguageServer):
    def __init__(self) -> None:
        # Syncs whole texts, because one misapplied increment would leave a buffer "unsaved" forever.
        super().__init__("proofrun", __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self.runs = Runs()
        self.configs: dict[str, Place] = {}
        """The open configs, by URI."""
        self._opened: dict[str, Place | None] = {}
        """The workspace folders and open files, by URI."""
        self._unsaved = UnsavedBuffers()
        self._followed: dict[Place, _Followed] = {}

    def open_folder(self, uri: str) -> None:
        if path := to_fs_path(uri):
            self._opened[uri] = place_of(_real(path))
            self._catch_up()

    def take_text(self, uri: str, *, edited: bool) -> None:
        if not (path := to_fs_path(uri)):
            return
        folder = _real(os.path.dirname(path))
        place = self._opened[uri] = place_of(folder)
        self._unsaved.compare(_real(path), self.workspace.get_text_document(uri).source, edited=edited)
        if place and os.path.basename(path) == CONFIG_NAME:
            self.configs[uri] = Place(folder, place.worktree)
            self._publish_diagnostics(uri)
        self._catch_up()

    def close(self, uri: str) -> None:
        """Forgets a file or workspace folder that the editor closed."""
        self._opened.pop(uri, None)
        if self.configs.pop(uri, None):
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        if path := to_fs_path(uri):
            self._unsaved.forget(_real(path))
        self._catch_up()

    def outline_and_status(self, uri: str) -> tuple[Outline, Status]:
        document = self.workspace.get_text_document(uri)
        return Outline(document.source, document.position_codec), self._status(self.configs[uri])

    def _status(self, place: Place) -> Status:
        followed = self._followed.get(place)
        update = (followed and followed.update) or unknown_update("no answer yet")
        unsaved = [path.as_uri() for path in self._unsaved.within(place.worktree)]
        status = Status(**msgspec.structs.asdict(update), unsaved=unsaved)
        status.project = status.project or storable(bytes(place.project))  # an editor may follow several
        if unsaved and status.summary:
            status.summary += " (unsaved)"
        return status

    def _take_update(self, place: Place, update: Update) -> None:
        self._followed[place].update = update
        self._catch_up()

    def _catch_up(self) -> None:
        """Follows exactly the projects that have something open, and sends the editor what changed."""
        wanted = {place for place in self._opened.values() if place}
        for place in self._followed.keys() - wanted:
            dropped = self._followed[place]
            dropped.stop()
            dropped.update = unknown_update("none of its files is open")  # clears its last PASS
            self._tell(place)
            del self._followed[place]
        for place in wanted:
            if place not in self._followed:
                self._followed[place] = _Followed(follow(place.project, partial(self._take_update, place)))
            self._tell(place)

    def _tell(self, place: Place) -> None:
        if (status := self._status(place)) == self._followed[place].told:
            return
        self._followed[place].told = status
        self.protocol.notify(STATUS, msgspec.to_builtins(status))
        for uri, its_place in self.configs.items():
            if its_place == place:
                self._publish_diagnostics(uri)
                self._refresh_lenses()

    def _publish_diagnostics(self, uri: str) -> None:
        found = marks.diagnostics(*self.outline_and_status(uri))
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found))

    def _refresh_lenses(self) -> None:
        abilities = self.client_capabilities.workspace
        if abilities and abilities.code_lens and abilities.code_lens.refresh_support:
            self.workspace_code_lens_refresh(None)


def _real(path: str) -> Path:
    return Path(os.path.realpath(path))
