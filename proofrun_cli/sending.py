"""Sends a typed message. This module is too slow for the launcher to import, so that builds plain dicts."""

import msgspec

from proofrun_cli import client, exports
from proofrund import dispatch
from proofrund.protocol import Allowed, Message


def send(message: Message) -> int:
    """Sends the message where its route says, prints the answer, and returns the exit code."""
    route = dispatch.route_of(message)
    if route and route.kind is dispatch.EXPORT:
        return exports.send(_fields(message))
    is_local = bool(route and route.kind is dispatch.LOCAL)
    return client.send(_fields(message), _needs_environment(message), in_this_process=is_local)


def request(message: Message, cwd: bytes | None = None) -> bytes:
    return client.request(_fields(message), cwd, _needs_environment(message))


def _fields(message: Message) -> dict[str, object]:
    found: dict[str, object] = msgspec.to_builtins(message, builtin_types=[bytes])
    return found


def _needs_environment(message: Message) -> bool:
    route = dispatch.route_of(message)
    return route.kind is not dispatch.QUESTION if route else isinstance(message, Allowed)
