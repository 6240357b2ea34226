"""Gives a command a controlling terminal, without making it the leader of the terminal's session.

When a session's leader exits, the terminal's foreground group gets SIGHUP. That would end a server that the
command left running. So another process leads, and takes the terminal back before it exits, as a shell does.
"""

import fcntl
import os
import signal
import termios
from contextlib import suppress
from typing import NoReturn

_LOST_THE_COMMAND = 1


def enter(pid_pipe: int) -> None:
    """Forks, and returns in a child that has the terminal's foreground and has written its pid to the pipe.

    Call it before exec, in a new session whose standard input is the terminal. The calling process exits
    with the child's code.
    """
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    # This keeps inherited handlers from running in the leader, and SIGTTOU from stopping `tcsetpgrp`.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    if command := os.fork():
        _lead(command)
    os.setpgid(0, 0)
    os.tcsetpgrp(0, os.getpid())
    os.write(pid_pipe, b"%d" % os.getpid())
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _lead(command: int) -> NoReturn:
    code = _LOST_THE_COMMAND
    try:
        os.closerange(1, os.sysconf("SC_OPEN_MAX"))
        while os.WIFSTOPPED(status := os.waitpid(command, os.WUNTRACED)[1]):
            if os.WSTOPSIG(status) == signal.SIGTSTP:  # nobody can type `fg` in this session
                os.killpg(command, signal.SIGCONT)
        code = os.waitstatus_to_exitcode(status)
        with suppress(OSError):
            os.tcsetpgrp(0, os.getpid())
    finally:
        os._exit(code if code >= 0 else 128 - code)
