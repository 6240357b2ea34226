"""What the daemon says to one client. It blocks, so it runs in a worker thread."""

import os
from collections.abc import Callable

import msgspec

import proofrund
from proofrund import protocol, wire
from proofrund.core.errors import ProofRunError
from proofrund.core.text import storable
from proofrund.daemon.connection import Connection
from proofrund.daemon.registry import Registry
from proofrund.daemon.shells import Shells
from proofrund.engine.jobs import perform
from proofrund.engine.questions import Answer, answer
from proofrund.engine.requests import environment
from proofrund.engine.watching import watch
from proofrund.system import peers
from proofrund.system.files import stamp_at
from proofrund.system.streams import Streams
from proofrund.views.errors import complaint

_GREETING = msgspec.msgpack.Decoder(protocol.Greeting)
_REQUEST = msgspec.msgpack.Decoder(protocol.Request)
_INSTALLED = os.fsencode(proofrund.__file__)


def _could_be_a_process(request: protocol.Request) -> bool:
    """The engine hands these to the system, which takes no NUL."""
    strings = b"".join([request.cwd, *request.env, *request.env.values()])
    return request.cwd.startswith(b"/") and b"\0" not in strings


class Conversations:
    def __init__(self, registry: Registry, socket_path: bytes, is_retired: Callable[[], bool]) -> None:
        self._registry = registry
        self._socket_path = socket_path
        self._installed = stamp_at(_INSTALLED)
        self._context = [os.environb.get(name) or None for name in wire.CONTEXT]
        self.shells = Shells(registry.project, lambda: not is_retired() and not self.was_upgraded())

    def was_upgraded(self) -> bool:
        return stamp_at(_INSTALLED) != self._installed

    def read(self, message: bytes) -> protocol.Request | bytes:
        """The request, or the kind of frame that refuses it."""
        try:
            is_current = (
                _GREETING.decode(message).version == proofrund.__version__ and not self.was_upgraded()
            )
            if not is_current:
                return wire.RETIRED
            request = _REQUEST.decode(message)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return wire.DECLINED
        return request if _could_be_a_process(request) else wire.DECLINED

    def hold(self, connection: Connection, request: protocol.Request | bytes) -> None:
        """A client may ask one question after another on the same connection."""
        sees_our_files = peers.sees_our_files(connection.peer.pid)
        while isinstance(request, protocol.Request) and self._may_serve(connection, request, sees_our_files):
            connection.is_owed_an_answer = True
            code, stdout, stderr = self._reply(connection, request)
            connection.is_owed_an_answer = False
            warning = wire.frame(wire.STDERR, stderr.encode()) if stderr else b""
            connection.send(warning + wire.frame(wire.EXIT, bytes([code]) + stdout.encode()))
            if not isinstance(request.command, protocol.Question):
                return
            request = self.read(connection.wait_for_request())
        connection.send(wire.frame(wire.DECLINED))

    def _may_serve(self, connection: Connection, request: protocol.Request, sees_our_files: bool) -> bool:
        if isinstance(request.command, protocol.Describe | protocol.Attach):
            return True
        if [request.env.get(name) or None for name in wire.CONTEXT] != self._context:
            return False
        if isinstance(request.command, protocol.Job | protocol.Allowed):
            return peers.is_confined_like_us(connection.peer.pid)
        if isinstance(request.command, protocol.Hook) and peers.is_sandboxed(connection.peer.pid):
            return False  # or an agent could begin a new turn for itself
        return sees_our_files and not isinstance(request.command, protocol.Stop)

    def _reply(self, connection: Connection, request: protocol.Request) -> Answer:
        command, find_project = request.command, self._registry.project
        if isinstance(command, protocol.Question):
            if isinstance(command, protocol.Prompt):
                connection.send(wire.frame(wire.HEARTBEAT))  # so that it does not start another daemon
            return answer(
                request,
                self._registry.worktree,
                lambda text: connection.send(wire.frame(wire.PROGRESS, text.encode())),
                lambda seconds: connection.send(wire.frame(wire.WAIT, b"%f" % seconds)),
            )
        if isinstance(command, protocol.Job):
            connection.is_running_a_job = True
            with connection.descriptors() as (*streams, control):
                return Answer(
                    perform(request, self._registry.worktree, connection.peer.pid, Streams(*streams), control)
                )
        if isinstance(command, protocol.Watch):
            watch(request.cwd, environment(request), find_project, connection.send_update)
        if isinstance(command, protocol.Attach):
            self.shells.adopt()
        if isinstance(command, protocol.Allowed):
            try:
                self._registry.allowed(request.cwd, request.env)
            except (ProofRunError, OSError) as error:
                return Answer(1, stderr=complaint(error))
        path = storable(self._socket_path)
        report = protocol.DaemonReport(os.getpid(), proofrund.__version__, path, self._registry.reports())
        return Answer(0, msgspec.json.encode(report).decode())
