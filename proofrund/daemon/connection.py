"""Reads requests from one client's socket and sends frames to it."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import anyio

from proofrund import wire
from proofrund.kernel.host import sockets
from proofrund.kernel.host.peers import peer_of

_REQUEST_SECONDS = 10
_DESCRIPTORS = 4


class Connection:
    """One client's socket.

    The event loop reads the first request and sends heartbeats. The blocking methods are for a worker
    thread.
    """

    def __init__(self, client: socket.socket) -> None:
        client.setblocking(True)
        self.socket = client
        self.peer = peer_of(client)
        self.is_awaiting_answer = False
        self.is_running_a_job = False
        self._sending = threading.Lock()

    async def receive_request(self) -> bytes:
        """Reads the first request, on the event loop. Returns no bytes if it is too large."""
        with anyio.fail_after(_REQUEST_SECONDS):
            size = int.from_bytes(await self._receive(4))
            return await self._receive(size) if size <= wire.MAX_REQUEST_BYTES else b""

    def wait_for_request(self) -> bytes:
        """Reads a later request, in a worker thread. Returns no bytes if it is too large."""
        if len(header := self.socket.recv(4, socket.MSG_WAITALL)) < 4:
            raise ConnectionError("the client left")
        size = int.from_bytes(header)
        return self.socket.recv(size, socket.MSG_WAITALL) if 0 < size <= wire.MAX_REQUEST_BYTES else b""

    def save(self, data: bytes) -> int:
        """Has the client write its output file. Returns the `errno`, or 0."""
        self.send(wire.frame(wire.SAVE, data))
        if not (reply := self.wait_for_request()).isdigit() or len(reply) > 4:
            raise ConnectionError("the client did not say whether it saved the file")
        return int(reply)

    def send_update(self, line: bytes) -> None:
        """Sends one line of `watch`. A slow reader blocks only the thread that serves it."""
        with self._sending:
            self.socket.sendall(wire.frame(wire.UPDATE, line))

    def hang_up(self) -> None:
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)

    def send(self, frames: bytes) -> None:
        """Sends the frames. Does nothing if the client has disconnected."""
        with self._sending, suppress(OSError):
            self.socket.sendall(frames)

    def send_at_once(self, kind: bytes) -> None:
        """Sends an empty frame unless that would block, since the event loop must never wait."""
        if self._sending.acquire(blocking=False):
            with suppress(OSError):
                sockets.send_at_once(self.socket, wire.frame(kind))
            self._sending.release()

    @contextmanager
    def descriptors(self) -> Iterator[list[int]]:
        """Asks the client for its standard input, output and error and its control pipe, and yields them."""
        self.send(wire.frame(wire.SEND_STREAMS, b"%d" % os.getpid()))
        fds = sockets.receive_descriptors(self.socket, _DESCRIPTORS)
        try:
            if len(fds) != _DESCRIPTORS:
                raise ConnectionError("the client left before its run began")
            yield fds
        finally:
            for fd in fds:
                os.close(fd)

    async def _receive(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            try:
                chunk = sockets.receive_at_once(self.socket, size - len(data))
            except BlockingIOError:
                await anyio.wait_readable(self.socket)
                continue
            if not chunk:
                raise ConnectionError("the client left")
            data += chunk
        return bytes(data)
