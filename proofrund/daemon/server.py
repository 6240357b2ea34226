"""Runs the daemon's event loop: accepts clients, sends heartbeats and decides when to exit."""

import logging
import os
import socket
import time
from contextlib import suppress

import anyio

from proofrund import protocol, wire
from proofrund.daemon.connection import Connection
from proofrund.daemon.conversation import Conversations
from proofrund.daemon.registry import IDLE_SECONDS, Registry
from proofrund.daemon.threads import in_thread
from proofrund.kernel.host import signals, systemd
from proofrund.kernel.host.listener import Listener

_TICK_SECONDS = 2
_HEARTBEAT_SECONDS = 0.25

logger = logging.getLogger(__name__)


class Daemon:
    def __init__(self, listener: Listener, exit_when_idle: bool) -> None:
        self._listener = listener
        self._exit_when_idle = exit_when_idle
        self._registry = Registry()
        self._accepting = anyio.CancelScope()
        self._serving = anyio.CancelScope()
        self._connections: set[Connection] = set()
        self._is_retired = False
        self._conversations = Conversations(self._registry, listener.path, lambda: self._is_retired)
        self._started = time.monotonic()
        self._stop_requesters: list[socket.socket] = []

    async def serve(self) -> None:
        async with anyio.create_task_group() as background:
            for task in (
                self._registry.maintain_all,
                self._watch_signals,
                self._retire_when_due,
                self._send_heartbeats,
            ):
                background.start_soon(task)
            self._conversations.shells.adopt()
            systemd.notify("READY=1")
            with self._serving:
                async with anyio.create_task_group() as conversations:  # retiring lets these finish
                    with self._accepting:
                        while True:
                            conversations.start_soon(self._serve_client, await self._accept())
                    self._listener.socket.close()
            systemd.notify("STOPPING=1")
            with anyio.move_on_after(_TICK_SECONDS):
                await in_thread(self._registry.close)
            background.cancel_scope.cancel()

    def _retire(self) -> None:
        """Stops accepting clients and disconnects all but those whose jobs are still running."""
        self._listener.withdraw()
        self._accepting.cancel()
        self._is_retired = True
        self._registry.stop_reruns()
        for connection in self._connections:
            if not connection.is_running_a_job:
                connection.hang_up()

    def _stop(self) -> None:
        """Exits without waiting for jobs. The guardian process of each running check then kills the check."""
        self._retire()
        self._serving.cancel()

    async def _accept(self) -> socket.socket:
        while True:
            await anyio.wait_readable(self._listener.socket)
            try:
                return self._listener.socket.accept()[0]
            except BlockingIOError:
                pass
            except OSError:  # out of descriptors: clients fall back to working in process
                await anyio.sleep(0.1)

    async def _watch_signals(self) -> None:
        with anyio.open_signal_receiver(*signals.ENDING) as received:
            async for _ in received:
                self._stop()

    async def _retire_when_due(self) -> None:
        """Retires the daemon once it is outdated or no longer needed. Also notifies systemd's watchdog."""
        while True:
            await anyio.sleep(min(_TICK_SECONDS, (systemd.watchdog_seconds() or _TICK_SECONDS * 2) / 2))
            systemd.notify("WATCHDOG=1")
            # Declined requests do not count, or a daemon that serves nobody would keep the socket forever.
            is_idle = not self._registry and time.monotonic() - self._started > IDLE_SECONDS
            is_outdated = not self._listener.is_reachable() or self._conversations.was_upgraded()
            is_home_gone = not os.path.isdir(os.path.expanduser("~"))  # a temporary home was deleted
            if is_outdated or ((is_idle or is_home_gone) and self._exit_when_idle):
                self._retire()

    async def _send_heartbeats(self) -> None:
        while True:
            await anyio.sleep(_HEARTBEAT_SECONDS)
            for connection in self._connections:
                if connection.is_awaiting_answer:
                    connection.send_at_once(wire.HEARTBEAT)

    async def _serve_client(self, client: socket.socket) -> None:
        try:
            with client, suppress(ConnectionError, TimeoutError):
                connection = Connection(client)
                if connection.peer.is_our_user:
                    await self._serve_request(connection, await connection.receive_request())
        except Exception:
            logger.exception("a request failed")

    async def _serve_request(self, connection: Connection, message: bytes) -> None:
        request = self._conversations.read(message)
        if isinstance(request, bytes):
            if request == wire.RETIRED:
                self._retire()
            connection.send_at_once(request)
        elif isinstance(request.message, protocol.Stop):
            self._stop_requesters.append(connection.socket.dup())  # EOF tells the client that we exited
            connection.send_at_once(wire.HEARTBEAT)
            self._stop()
        else:
            self._connections.add(connection)
            try:
                await in_thread(self._conversations.serve, connection, request)
            finally:
                self._connections.remove(connection)
