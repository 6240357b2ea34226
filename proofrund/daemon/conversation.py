"""Decides whether to serve a client's requests, and answers them.

Answering blocks, so it happens in a worker thread.
"""

import os
from collections.abc import Callable
from typing import NamedTuple

import msgspec

import proofrund
from proofrund import dispatch, protocol, wire
from proofrund.checks.watching import watch
from proofrund.daemon.connection import Connection
from proofrund.daemon.failures import logged_failure
from proofrund.daemon.registry import Registry
from proofrund.daemon.shells import Shells
from proofrund.kernel.errors import DeclinedError, ProofRunError, error_line
from proofrund.kernel.host import git, peers
from proofrund.kernel.host.files import stamp_at
from proofrund.kernel.host.places import variable
from proofrund.kernel.host.spelling import as_on_disk
from proofrund.kernel.host.streams import Streams
from proofrund.kernel.requester import ExportRequester, JobRequester, Requester, environment
from proofrund.kernel.text import storable

_GREETING = msgspec.msgpack.Decoder(protocol.Greeting)
_REQUEST = msgspec.msgpack.Decoder(protocol.Request)
_INSTALLED = os.fsencode(proofrund.__file__)


class DecodedRequest(NamedTuple):
    """A request with its message and the message's route."""

    request: protocol.Request
    message: protocol.Message
    route: dispatch.Route | None

    @property
    def kind(self) -> dispatch.Kind | None:
        return self.route.kind if self.route else None


def _has_valid_cwd_and_env(request: protocol.Request) -> bool:
    """True if the folder is absolute and no string holds a NUL, which system calls would reject."""
    strings = b"".join([request.cwd, *request.env, *request.env.values()])
    return request.cwd.startswith(b"/") and b"\0" not in strings


class Conversations:
    def __init__(self, registry: Registry, socket_path: bytes, is_retired: Callable[[], bool]) -> None:
        self._registry = registry
        self._socket_path = socket_path
        self._installed = stamp_at(_INSTALLED)
        self._required_variables = [variable(name) or None for name in wire.USER_VARIABLES]
        self._required_git_settings = git.own_settings()
        self.shells = Shells(registry.project, lambda: not is_retired() and not self.was_upgraded())

    def was_upgraded(self) -> bool:
        """True if the installed package has changed since the daemon started."""
        return stamp_at(_INSTALLED) != self._installed

    def read(self, data: bytes) -> DecodedRequest | bytes:
        """Returns the decoded request, or the kind of frame with which to refuse it."""
        try:
            is_current = _GREETING.decode(data).version == proofrund.__version__ and not self.was_upgraded()
            if not is_current:
                return wire.RETIRED
            request = _REQUEST.decode(data)
            message = dispatch.read(request)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return wire.DECLINED
        return (
            DecodedRequest(request, message, dispatch.route_of(message))
            if _has_valid_cwd_and_env(request)
            else wire.DECLINED
        )

    def serve(self, connection: Connection, decoded: DecodedRequest | bytes) -> None:
        """Answers the request, and any later ones. After a question, the connection stays open for more."""
        sees_our_files = peers.sees_our_files(connection.peer.pid)
        while isinstance(decoded, DecodedRequest) and self._may_serve(connection, decoded, sees_our_files):
            connection.is_awaiting_answer = True
            reply = self._reply_or_failure(connection, decoded)
            connection.is_awaiting_answer = False
            if not reply:
                break
            code, stdout, stderr = reply
            warning = wire.frame(wire.STDERR, stderr) if stderr else b""
            connection.send(warning + wire.frame(wire.EXIT, bytes([code]) + stdout))
            if decoded.kind is not dispatch.QUESTION:
                return
            decoded = self.read(connection.wait_for_request())
        connection.send(wire.frame(wire.DECLINED))

    def _may_serve(self, connection: Connection, decoded: DecodedRequest, sees_our_files: bool) -> bool:
        (request, message, route), pid = decoded, connection.peer.pid
        if isinstance(message, protocol.Describe | protocol.Attach):
            return True
        if [request.env.get(name) or None for name in wire.USER_VARIABLES] != self._required_variables:
            return False
        if wire.git_settings(request.env) != self._required_git_settings:
            return False
        if decoded.kind in (dispatch.JOB, dispatch.EXPORT) or isinstance(message, protocol.Allowed):
            return peers.is_confined_like_us(pid) and peers.can_apply(request.limits)
        if route and not route.from_sandbox and peers.is_sandboxed(pid):
            return False
        return sees_our_files and (decoded.kind is dispatch.QUESTION or isinstance(message, protocol.Watch))

    def _reply_or_failure(
        self, connection: Connection, decoded: DecodedRequest
    ) -> tuple[int, bytes, bytes] | None:
        """Like `_reply`, but it tells the caller of a bug. Returns None if the caller should do the work."""
        try:
            return self._reply(connection, decoded)
        except DeclinedError:
            return None
        except (ConnectionError, TimeoutError):  # the caller has gone
            raise
        except Exception as error:
            failure = logged_failure(error)
        if decoded.kind in (dispatch.QUESTION, dispatch.EXPORT) or isinstance(
            decoded.message, protocol.Watch
        ):
            # These are safe to repeat, and a hook that got only an error would let the agent go unchecked.
            warning = f"warning: {failure}\nproofrun: answering without the daemon\n"
            connection.send(wire.frame(wire.PROGRESS, warning.encode()))
            return None
        advice = "; `proofrun status` shows what was recorded" if decoded.kind is dispatch.JOB else ""
        code = decoded.route.error_exit_code if decoded.route else 1
        return code, b"", f"error: {failure}{advice}\n".encode()

    def _reply(self, connection: Connection, decoded: DecodedRequest) -> tuple[int, bytes, bytes]:
        """Returns the exit code, standard output and standard error."""
        request, message, _ = decoded
        if decoded.kind is dispatch.QUESTION:
            requester = Requester(
                request,
                self._registry,
                lambda text: connection.send(wire.frame(wire.PROGRESS, text.encode())),
                lambda seconds: connection.send(wire.frame(wire.WAIT, b"%f" % seconds)),
            )
            return dispatch.handle(message, requester), bytes(requester.stdout), bytes(requester.stderr)
        if decoded.kind is dispatch.EXPORT:
            requester = ExportRequester(request, self._registry, connection.save, is_in_daemon=True)
            return dispatch.handle(message, requester), bytes(requester.stdout), bytes(requester.stderr)
        if decoded.kind is dispatch.JOB:
            connection.is_running_a_job = True
            with connection.descriptors() as (*streams, control):
                sender = JobRequester(
                    request, self._registry, Streams(*streams), connection.peer.pid, control
                )
                return dispatch.handle(message, sender), b"", b""
        cwd = as_on_disk(request.cwd)
        if isinstance(message, protocol.Watch):
            watch(cwd, environment(request), self._registry, connection.send_update, message.nested)
        if isinstance(message, protocol.Attach):
            self.shells.adopt()
        if isinstance(message, protocol.Allowed):
            try:
                self._registry.allowed(cwd, request.env)
            except (ProofRunError, OSError) as error:
                return 1, b"", error_line(error).encode()
        path = storable(self._socket_path)
        report = protocol.DaemonReport(os.getpid(), proofrund.__version__, path, self._registry.reports())
        return 0, msgspec.json.encode(report), b""
