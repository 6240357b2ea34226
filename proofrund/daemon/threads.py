"""Connects the event loop to blocking code in worker threads."""

import math
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

import anyio

from proofrund.kernel.host.wakeup_pipe import WakeupPipe

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


async def in_thread(function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Calls the function in a thread. Threads are unlimited, so a status never queues behind long runs."""
    return await anyio.to_thread.run_sync(
        function, *arguments, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
    )


async def wait_for_wakeup(wakeup: WakeupPipe, seconds: float = math.inf) -> bool:
    """Waits for the pipe to be signalled, and clears it. Returns False on a timeout."""
    with anyio.move_on_after(seconds):
        await anyio.wait_readable(wakeup.fileno())
        wakeup.clear()
        return True
    return False
