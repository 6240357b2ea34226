"""What one client has open, and what it has been told."""

import os
from functools import partial
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from proofrun_cli.lsp import marks
from proofrun_cli.lsp.buffers import UnsavedBuffers
from proofrun_cli.lsp.following import Place, Update, follow, place_of, unknown
from proofrun_cli.lsp.outline import Outline
from proofrun_cli.lsp.running import Runs
from proofrund import __version__
from proofrund.core.config import CONFIG_NAME
from proofrund.core.text import storable

STATUS = "proofrun/status"


class Session(LanguageServer):
    def __init__(self) -> None:
        # Whole texts: a mistake in applying one increment would leave a buffer "unsaved" for good.
        super().__init__("proofrun", __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self.runs = Runs()
        self.configs: dict[str, Place] = {}
        self._unsaved = UnsavedBuffers()
        self._updates: dict[Place, Update] = {}
        self._told: dict[Place, Update] = {}

    def follow_folder(self, uri: str) -> None:
        if path := to_fs_path(uri):
            self._follow(_real(path))

    def take_text(self, uri: str, *, edited: bool) -> None:
        if not (path := to_fs_path(uri)):
            return
        place = self._follow(_real(os.path.dirname(path)))
        self._unsaved.compare(_real(path), self.workspace.get_text_document(uri).source, edited=edited)
        if place and os.path.basename(path) == CONFIG_NAME:
            self.configs[uri] = Place(_real(os.path.dirname(path)), place.worktree)
            self._mark(uri)
        self._tell_changes()

    def close_document(self, uri: str) -> None:
        if self.configs.pop(uri, None):
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        if path := to_fs_path(uri):
            self._unsaved.forget(_real(path))
            self._tell_changes()

    def status(self, place: Place) -> Update:
        update = self._updates.get(place) or unknown(place.project, "no answer yet")
        unsaved = [path.as_uri() for path in self._unsaved.within(place.worktree)]
        suffix = " (unsaved)" if unsaved and update["summary"] else ""
        return update | {"summary": update["summary"] + suffix, "unsaved": unsaved}

    def marked(self, uri: str) -> tuple[Outline, Update]:
        document = self.workspace.get_text_document(uri)
        return Outline(document.source, document.position_codec), self.status(self.configs[uri])

    def _follow(self, folder: Path) -> Place | None:
        place = place_of(folder)
        if place and place not in self._updates:
            self._updates[place] = unknown(place.project, "no answer yet")
            follow(place.project, partial(self._take_update, place))
        return place

    def _take_update(self, place: Place, update: Update) -> None:
        # An "unknown" line may name no project, and one client hears of several.
        self._updates[place] = update | {"project": update["project"] or storable(bytes(place.project))}
        self._tell_changes()

    def _tell_changes(self) -> None:
        for place in self._updates:
            if (status := self.status(place)) != self._told.get(place):
                self._told[place] = status
                self.protocol.notify(STATUS, status)
                for uri in [uri for uri, its_place in self.configs.items() if its_place == place]:
                    self._mark(uri)
                    self._refresh_lenses()

    def _mark(self, uri: str) -> None:
        found = marks.diagnostics(*self.marked(uri))
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found))

    def _refresh_lenses(self) -> None:
        abilities = self.client_capabilities.workspace
        if abilities and abilities.code_lens and abilities.code_lens.refresh_support:
            self.workspace_code_lens_refresh(None)


def _real(path: str) -> Path:
    return Path(os.path.realpath(path))
