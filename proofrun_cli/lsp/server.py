"""Handles the methods of the Language Server Protocol."""

import os
import signal

from lsprotocol import types

from proofrun_cli.host import processes
from proofrun_cli.lsp import marks
from proofrun_cli.lsp.running import only
from proofrun_cli.lsp.session import Session

_server = Session()


def serve() -> None:
    """Serves until the editor sends `exit`, closes stdin or sends a signal."""
    for number in processes.ENDING_SIGNALS:
        signal.signal(number, _quit)
    _server.start_io()


def _quit(number: int, _: object) -> None:
    _server.runs.end_all()
    os._exit(128 + number)  # an orderly exit would wait for the thread that reads stdin


@_server.feature(types.INITIALIZED)
def _initialized(ls: Session, _: types.InitializedParams) -> None:
    for uri in ls.workspace.folders or filter(None, [ls.workspace.root_uri]):
        ls.open_folder(uri)


@_server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def _folders_changed(ls: Session, params: types.DidChangeWorkspaceFoldersParams) -> None:
    for folder in params.event.added:
        ls.open_folder(folder.uri)
    for folder in params.event.removed:
        ls.close(folder.uri)


@_server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def _opened(ls: Session, params: types.DidOpenTextDocumentParams) -> None:
    ls.take_text(params.text_document.uri, edited=False)


@_server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def _changed(ls: Session, params: types.DidChangeTextDocumentParams) -> None:
    ls.take_text(params.text_document.uri, edited=True)


@_server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def _saved(ls: Session, params: types.DidSaveTextDocumentParams) -> None:
    ls.take_text(params.text_document.uri, edited=False)


@_server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def _closed(ls: Session, params: types.DidCloseTextDocumentParams) -> None:
    ls.close(params.text_document.uri)


@_server.feature(types.TEXT_DOCUMENT_CODE_LENS)
def _lenses(ls: Session, params: types.CodeLensParams) -> list[types.CodeLens]:
    uri = params.text_document.uri
    if uri not in ls.configs:
        return []
    return marks.lenses(*ls.outline_and_status(uri), str(ls.configs[uri].project))


@_server.feature(types.TEXT_DOCUMENT_CODE_ACTION)
def _actions(ls: Session, params: types.CodeActionParams) -> list[types.Command]:
    uri = params.text_document.uri
    if uri not in ls.configs or params.context.only:  # `only` is how an editor asks for fixes on save
        return []
    return marks.actions(*ls.outline_and_status(uri), str(ls.configs[uri].project), params.range.start.line)


@_server.command(marks.RUN)
async def _run(ls: Session, folder: str, name: str) -> int:
    return await _run_all(ls, folder, only(name))


@_server.command(marks.RUN_STALE)
async def _run_stale(ls: Session, folder: str) -> int:
    return await _run_all(ls, folder, "--stale")


async def _run_all(ls: Session, folder: str, option: str) -> int:
    def log(output: str) -> None:
        ls.window_log_message(types.LogMessageParams(types.MessageType.Log, output))

    if code := await ls.runs.run_all(folder, option, log):
        message = "ProofRun: the run did not pass. Its output is in the language server's log."
        ls.window_show_message(types.ShowMessageParams(types.MessageType.Warning, message))
    return code
