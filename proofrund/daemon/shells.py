"""Answers the prompts of bash and zsh, through a pair of FIFOs for each shell."""

import logging
import os
import stat
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress

from proofrund import wire
from proofrund.checks.status_handlers import prompt_segment_of
from proofrund.kernel.host import peers
from proofrund.kernel.host.fifos import FifoPair
from proofrund.kernel.host.folders import real_path
from proofrund.kernel.requester import FindProject
from proofrund.segment import formatted

_POLL_SECONDS = 5
MAX_QUESTION_BYTES = 1 << 16

logger = logging.getLogger(__name__)


class Shells:
    """Serves each shell from its own thread. Going through the event loop would double a prompt's time."""

    def __init__(self, find_project: FindProject, may_answer: Callable[[], bool]) -> None:
        self._prefix = wire.fifo_prefix()
        self._find_project = find_project
        self._may_answer = may_answer
        self._served: set[tuple[int, int]] = set()
        self._lock = threading.Lock()

    def adopt(self) -> None:
        """Starts serving each live shell that has created its FIFOs, and removes the files of dead ones."""
        folder, start = os.path.split(self._prefix)
        with self._lock, suppress(OSError):
            for name in os.listdir(folder):
                number = name.removeprefix(start).removesuffix(b".ask").removesuffix(b".late")
                if name.startswith(start) and number.isdigit():
                    with suppress(OSError):
                        self._adopt(int(number))

    def _adopt(self, pid: int) -> None:
        ask, answer = wire.fifos(self._prefix, pid)
        if not peers.is_alive(pid):
            return self._remove(pid)
        info = os.lstat(ask)
        if (
            stat.S_ISFIFO(info.st_mode)
            and (pid, info.st_ino) not in self._served
            and peers.sees_our_files(pid)
        ):
            with ExitStack() as closing:
                fifos = FifoPair(ask, answer)
                closing.callback(fifos.close)
                self._served.add((pid, info.st_ino))
                closing.callback(self._served.discard, (pid, info.st_ino))
                threading.Thread(
                    target=self._serve, args=(pid, fifos, closing.pop_all()), daemon=True
                ).start()
        return None

    def _serve(self, pid: int, fifos: FifoPair, closing: ExitStack) -> None:
        with closing:
            unfinished = b""
            while True:
                was_asked = fifos.has_input(_POLL_SECONDS)
                if not self._may_answer():  # the question is left for the next daemon
                    return None
                if not was_asked:
                    unfinished = b""
                    if not peers.is_alive(pid):
                        return self._remove(pid)
                    if not os.fstat(fifos.incoming).st_nlink:
                        return None
                    continue
                with suppress(BlockingIOError):  # the shell took its question back
                    *asked, unfinished = (unfinished + os.read(fifos.incoming, 1 << 16)).split(b"\0")
                    unfinished = unfinished[: MAX_QUESTION_BYTES + 1]
                    if asked and len(asked[-1]) <= MAX_QUESTION_BYTES:
                        self._answer(asked[-1], fifos.outgoing, fifos.has_input)

    def _answer(self, question: bytes, answers: int, is_superseded: Callable[[], bool]) -> None:
        question_id, _, folder = question.partition(b" ")

        def say(line: str) -> None:
            if not is_superseded():  # a late line would restart the shell's wait for the next answer
                os.write(answers, b"%b|%b" % (question_id, line.encode()))

        def allow_time(seconds: float) -> None:
            if question_id.startswith(b"#"):  # otherwise someone is waiting to type
                say(f"wait|{seconds:.3f}\n")

        try:
            cwd = real_path(folder)
            shown = prompt_segment_of(cwd, self._find_project, allow_time)
            say(formatted(shown, "shell"))
        except BlockingIOError:
            raise
        except Exception:
            logger.exception("a prompt failed")

    def _remove(self, pid: int) -> None:
        for path in (*wire.fifos(self._prefix, pid), wire.late_answer(self._prefix, pid)):
            with suppress(FileNotFoundError):
                os.unlink(path)
