"""The daemon's life: accepting clients, deciding whom to serve, and stepping down."""

import logging
import os
import signal
import socket
import time
from contextlib import suppress

import anyio
import msgspec

import proofrund
from proofrund import engine, protocol, wire
from proofrund.core.text import storable
from proofrund.daemon.connection import Connection
from proofrund.daemon.listener import Listener
from proofrund.daemon.registry import IDLE_SECONDS, Registry
from proofrund.daemon.threads import in_thread
from proofrund.system import peers, systemd
from proofrund.system.files import stamp_at
from proofrund.system.streams import Streams

_TICK_SECONDS = 2
_GREETING = msgspec.msgpack.Decoder(protocol.Greeting)
_REQUEST = msgspec.msgpack.Decoder(protocol.Request)
_INSTALLED = os.fsencode(proofrund.__file__)

logger = logging.getLogger(__name__)


class Daemon:
    def __init__(self, listener: Listener, exit_when_idle: bool) -> None:
        self._listener = listener
        self._exit_when_idle = exit_when_idle
        self._registry = Registry()
        self._installed = stamp_at(_INSTALLED)
        self._context = [os.environb.get(name) or None for name in wire.CONTEXT]
        self._accepting = anyio.CancelScope()
        self._serving = anyio.CancelScope()
        self._started = time.monotonic()
        self._stoppers: list[socket.socket] = []

    async def serve(self) -> None:
        async with anyio.create_task_group() as upkeep:
            for chore in (self._registry.keep_all, self._watch_signals, self._watch_self):
                upkeep.start_soon(chore)
            systemd.notify("READY=1")
            with self._serving:
                async with anyio.create_task_group() as conversations:  # retiring lets these finish
                    with self._accepting:
                        while True:
                            conversations.start_soon(self._converse, await self._accept())
                    self._listener.socket.close()
            systemd.notify("STOPPING=1")
            with anyio.move_on_after(_TICK_SECONDS):
                await in_thread(self._registry.close)
            upkeep.cancel_scope.cancel()

    def _retire(self) -> None:
        self._listener.withdraw()
        self._accepting.cancel()

    def _stop(self) -> None:
        """Checks still running are ended by their guardians as this process exits."""
        self._retire()
        self._serving.cancel()

    async def _accept(self) -> socket.socket:
        while True:
            await anyio.wait_readable(self._listener.socket)
            try:
                return self._listener.socket.accept()[0]
            except BlockingIOError:
                pass
            except OSError:  # out of descriptors: clients fall back on their own engine
                await anyio.sleep(0.1)

    async def _watch_signals(self) -> None:
        with anyio.open_signal_receiver(
            signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT
        ) as signals:
            async for _ in signals:
                self._stop()

    async def _watch_self(self) -> None:
        while True:
            await anyio.sleep(min(_TICK_SECONDS, (systemd.watchdog_seconds() or _TICK_SECONDS * 2) / 2))
            systemd.notify("WATCHDOG=1")
            # Declined requests do not count, or a daemon that suits nobody would hold the socket for good.
            is_idle = not self._registry and time.monotonic() - self._started > IDLE_SECONDS
            if not self._listener.is_reachable() or (is_idle and self._exit_when_idle):
                self._retire()

    async def _converse(self, client: socket.socket) -> None:
        try:
            with client, suppress(ConnectionError, TimeoutError):
                connection = Connection(client)
                if connection.peer.uid == os.getuid():
                    await self._serve_request(connection, await connection.receive_request())
        except Exception:
            logger.exception("a request failed")

    async def _serve_request(self, connection: Connection, message: bytes) -> None:
        try:
            is_current = _GREETING.decode(message).version == proofrund.__version__
            is_current &= stamp_at(_INSTALLED) == self._installed
            request = _REQUEST.decode(message) if is_current else None
        except msgspec.DecodeError:
            return connection.send_at_once(wire.DECLINED)
        if request is None:
            self._retire()
            connection.send_at_once(wire.RETIRED)
        elif isinstance(request.command, protocol.Stop):
            self._stoppers.append(connection.socket.dup())  # its end tells the client that we are gone
            connection.send_at_once(wire.HEARTBEAT)
            self._stop()
        else:
            async with anyio.create_task_group() as beating:
                beating.start_soon(connection.keep_beating)
                await in_thread(self._work, connection, request)
                beating.cancel_scope.cancel()
        return None

    def _work(self, connection: Connection, request: protocol.Request) -> None:
        pid, is_job = connection.peer.pid, isinstance(request.command, protocol.Job)
        if isinstance(request.command, protocol.Describe):
            answer = engine.Answer(0, msgspec.json.encode(self._report()).decode())
        elif not self._may_serve(request, pid, is_job):
            return connection.send(wire.frame(wire.DECLINED))
        elif is_job:
            try:
                with connection.descriptors() as (*streams, control):
                    answer = engine.Answer(
                        engine.perform(request, self._registry.project, pid, Streams(*streams), control)
                    )
            except ConnectionError:
                return None
        else:
            answer = engine.answer(
                request,
                self._registry.project,
                lambda text: connection.send(wire.frame(wire.PROGRESS, text.encode())),
            )
        return connection.send(
            wire.frame(wire.STDOUT, answer.stdout.encode())
            + wire.frame(wire.STDERR, answer.stderr.encode())
            + wire.frame(wire.EXIT, bytes([answer.exit_code]))
        )

    def _may_serve(self, request: protocol.Request, pid: int, is_job: bool) -> bool:
        if [request.env.get(name) or None for name in wire.CONTEXT] != self._context:
            return False
        return peers.is_confined_like_us(pid) if is_job else peers.sees_our_files(pid)

    def _report(self) -> protocol.DaemonReport:
        path = storable(self._listener.path)
        return protocol.DaemonReport(os.getpid(), proofrund.__version__, path, self._registry.reports())
