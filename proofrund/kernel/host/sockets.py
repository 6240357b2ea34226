"""Sends and receives on a connected Unix socket."""

import select
import socket


def send_at_once(connection: socket.socket, data: bytes) -> None:
    """Sends without waiting. Raises `BlockingIOError` if the socket is full."""
    room = select.poll()  # macOS would wait for room in spite of the flag
    room.register(connection, select.POLLOUT)
    if not room.poll(0):
        raise BlockingIOError
    connection.send(data, socket.MSG_DONTWAIT)


def receive_at_once(connection: socket.socket, size: int) -> bytes:
    """Receives without waiting. Raises `BlockingIOError` if there is nothing to read."""
    return connection.recv(size, socket.MSG_DONTWAIT)


def receive_descriptors(connection: socket.socket, count: int) -> list[int]:
    return socket.recv_fds(connection, 1, count)[1]
