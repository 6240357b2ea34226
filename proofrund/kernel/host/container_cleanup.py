"""Removes a container whose run was cut short. It is no child of the engine's client, and outlives that."""

import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from proofrund.wire import write_all

# Without a word from us, we were killed, and the engine may be creating the container at this moment.
_REMOVER = """
remove() { "$0" kill "$1"; "$0" rm --force --volumes "$1"; }
if read how; then
    [ "$how" = gone ] || remove "$1"
else
    remove "$1"; sleep 1; remove "$1"
fi
"""


@contextmanager
def removing(engine: str, name: str, env: Mapping[str, str]) -> Iterator[Callable[[], None]]:
    """Removes the container when the block ends, or this process dies. Yields a way to say it is gone."""
    ending = [b"remove\n"]
    with subprocess.Popen(
        ["/bin/sh", "-c", _REMOVER, engine, name],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env=env,
        start_new_session=True,
    ) as remover:
        assert remover.stdin
        try:
            yield lambda: ending.insert(0, b"gone\n")
        finally:
            write_all(remover.stdin.fileno(), ending[0])
