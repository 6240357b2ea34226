"""Calls on a connected Unix socket."""

import socket


def send_at_once(connection: socket.socket, data: bytes) -> None:
    """Raises `BlockingIOError` where it would have to wait."""
    connection.send(data, socket.MSG_DONTWAIT)


def receive_at_once(connection: socket.socket, size: int) -> bytes:
    """Raises `BlockingIOError` where it would have to wait."""
    return connection.recv(size, socket.MSG_DONTWAIT)


def receive_descriptors(connection: socket.socket, count: int) -> list[int]:
    return socket.recv_fds(connection, 1, count)[1]
