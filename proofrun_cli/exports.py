"""Sends the messages that write or read evidence. They use a daemon that is running, and never start one.

The launcher imports this module, so it imports only what Python has already loaded.
"""

import _socket
import os
import sys

from proofrun_cli import client


class _Output:
    """The file that the user named. It is written once, even if a daemon dies and the work is done again."""

    def __init__(self, name: bytes) -> None:
        self._name = name
        self._errno: int | None = None

    def save(self, data: bytes) -> int:
        if self._errno is None:
            self._errno = 0
            try:
                with open(self._name, "wb") as file:
                    file.write(data)
            except OSError as error:
                self._errno = error.errno or 1
        return self._errno


def send(command: dict[str, object]) -> int:
    """Sends an export, prints the answer, and returns the exit code."""
    output = _Output(b"".join(_names(command.get("output"))))
    is_verdict = command["type"] == "Verify"
    files = [name for field in ("output", "file", "keys") for name in _names(command.get(field))]

    def make_request() -> bytes:
        encoding = sys.stdout.encoding if sys.stdout else "utf-8"
        real_paths = {name: os.path.realpath(name) for name in files}
        # `verify` needs no secret, and has sent its request by the time that it knows who listens.
        return client.request(
            command, whole_environment=not is_verdict, encoding=encoding, real_paths=real_paths
        )

    return client.converse(make_request, lambda message: _answer(message, output, is_verdict))


def _names(field: object) -> list[bytes]:
    values = field if isinstance(field, list | tuple) else [field]
    return [value for value in values if isinstance(value, bytes)]


def _answer(message: bytes, output: _Output, is_verdict: bool) -> tuple[int, bytes, bytes]:
    # No daemon is started in CI, so one that answers there may be the work of the code under review.
    if client.wants_daemon() and not (is_verdict and client.is_in_ci()):
        try:
            daemon = client.connect(message)
            if not is_verdict or _is_our_equal(daemon):
                return client.read_answer(daemon, save=output.save)
            daemon.close()
        except client.NoAnswerError:
            pass
    return client.serve_here(message, output.save)


def _is_our_equal(daemon: _socket.socket) -> bool:
    """True if the daemon is confined as this process is. A sandbox that can write to /tmp could plant one."""
    from proofrund.kernel.host import peers

    return peers.is_confined_like_us(peers.peer_of(daemon).pid)
