"""Between the event loop and the engine's blocking code."""

import math
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

import anyio

from proofrund.kernel.host.wakeup_pipe import WakeupPipe

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


async def in_thread(function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """With no limit on threads: long runs must not queue a status behind them."""
    return await anyio.to_thread.run_sync(
        function, *arguments, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
    )


async def rung(bell: WakeupPipe, seconds: float = math.inf) -> bool:
    with anyio.move_on_after(seconds):
        await anyio.wait_readable(bell.fileno())
        bell.clear()
        return True
    return False
