"""Searches texts for a user's regular expressions, in other processes.

A match cannot be interrupted and stops every thread, so a slow pattern would hang the daemon. Run as a
script, this file is the searching process. The system ends it when a search takes too long, and it exits
when its parent does.
"""

import marshal
import re
import signal
import sys

CPU_SECONDS = 2
MAX_MATCHES = 100_000
"""A search stops at the first match past these."""
_MAX_IDLE = 2

if __name__ != "__main__":  # the searching process starts faster without these
    import subprocess
    from contextlib import suppress

_idle: "list[subprocess.Popen[bytes]]" = []


def matching_lines(pattern: str, text: str) -> list[tuple[int, int]]:
    """Returns the first and last line of each match. Raises `re.error`, or `TimeoutError` if it is slow."""
    searcher = _searcher()
    assert searcher.stdin
    assert searcher.stdout
    try:
        marshal.dump((pattern, text), searcher.stdin)
        searcher.stdin.flush()
        answer: str | list[tuple[int, int]] = marshal.load(searcher.stdout)
    except (EOFError, BrokenPipeError):
        _end(searcher)
        raise TimeoutError from None
    if len(_idle) < _MAX_IDLE:
        _idle.append(searcher)
    else:
        _end(searcher)
    if isinstance(answer, str):
        raise re.error(answer)
    return answer


def _searcher() -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        while (searcher := _idle.pop()).poll() is not None:
            _end(searcher)
        return searcher
    return subprocess.Popen(
        [sys.executable, "-I", "-S", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    )


def _end(searcher: "subprocess.Popen[bytes]") -> None:
    with suppress(BrokenPipeError), searcher:
        searcher.kill()


def _search(pattern: str, text: str) -> str | list[tuple[int, int]]:
    try:
        matches = re.finditer(pattern, text, re.MULTILINE)
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        return str(error)
    found: dict[tuple[int, int], None] = {}
    line, counted_to = 1, 0
    for match in matches:
        # A leading `\s*` also takes the blank lines above, which are not what the pattern is about.
        start = match.end() - len(match[0].lstrip() or match[0])
        line, counted_to = line + text.count("\n", counted_to, start), start
        found[line, line + match[0].strip().count("\n")] = None
        if len(found) > MAX_MATCHES:
            break
    return list(found)


def _serve() -> None:
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    while True:
        try:
            pattern, text = marshal.load(sys.stdin.buffer)
        except EOFError:
            return
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)  # processor time, so that load causes no timeout
        marshal.dump(_search(pattern, text), sys.stdout.buffer)
        signal.setitimer(signal.ITIMER_PROF, 0)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
