"""Serves a request in the client's own process. It starts no event loop, which some sandboxes would hang."""

import os
from collections.abc import Callable
from contextlib import closing

import msgspec
from msgspec.structs import replace

from proofrun_cli.host.job_control import JobControl
from proofrund import dispatch
from proofrund.kernel.host.streams import Streams
from proofrund.kernel.requester import ExportRequester, JobRequester, LocalRequester, Requester
from proofrund.kernel.worktree import OpenWorktrees
from proofrund.log_format import LOG_FORMAT
from proofrund.protocol import Message, Request


def serve(
    packed: bytes, ask_daemon: Callable[[bytes], object], save: Callable[[bytes], int]
) -> tuple[int, bytes, bytes]:
    """Returns the exit code, and what is still to be written to standard output and standard error."""
    request = msgspec.msgpack.decode(packed, type=Request)
    message, streams = dispatch.read(request), Streams(0, 1, 2)
    kind = dispatch.ROUTES[type(message).__name__].kind

    def tell_daemon(other: Message) -> bool:
        encode = msgspec.msgpack.encode
        return bool(ask_daemon(encode(replace(request, command=msgspec.Raw(encode(other))))))

    with closing(OpenWorktrees(LOG_FORMAT)) as worktrees:
        if kind is dispatch.JOB:
            with JobControl() as job:
                sender = JobRequester(request, worktrees, streams, os.getpid(), job.control)
                return dispatch.handle(message, sender), b"", b""
        if kind is dispatch.LOCAL:
            return dispatch.handle(message, LocalRequester(request, worktrees, tell_daemon)), b"", b""
        requester = (
            ExportRequester(request, worktrees, save, is_in_daemon=False)
            if kind is dispatch.EXPORT
            else Requester(request, worktrees, streams.warn)
        )
        return dispatch.handle(message, requester), bytes(requester.stdout), bytes(requester.stderr)
