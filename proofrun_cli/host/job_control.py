"""Makes a run behave like a command in the caller's own terminal, even when the daemon runs it."""

import _signal  # type: ignore[import-not-found]  # `signal` imports `enum`, which is slow
import os

from proofrund import wire

_FATAL = (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP, _signal.SIGQUIT)
_WIND_UP_SECONDS = 5
_FOREGROUND_POLL_SECONDS = 0.2


class JobControl:
    """Forwards this process's signals through the `control` pipe, and passes keystrokes to the check."""

    def __init__(self) -> None:
        self.control, self._orders = os.pipe()
        os.set_blocking(self._orders, False)
        self.ended_by = 0
        """The signal that has asked this process to end, or 0."""
        self._handlers: dict[int, object] = {}
        self._modes: list[object] | None = None

    def __enter__(self) -> "JobControl":
        # The interpreter writes each signal's number at once. A handler would be too late: when another
        # thread takes the signal, it runs only once the main thread wakes, which may be waiting on this pipe.
        _signal.set_wakeup_fd(self._orders, warn_on_full_buffer=False)
        for number in (*_FATAL, _signal.SIGTSTP, _signal.SIGCONT, _signal.SIGWINCH):
            if (
                _signal.getsignal(number) != _signal.SIG_IGN
            ):  # an ignored signal stays ignored, as under nohup
                self._handlers[number] = _signal.signal(number, self._on_signal)
        self._lend_keyboard()
        return self

    def __exit__(self, *_: object) -> None:
        _signal.alarm(0)
        self._take_keyboard_back()
        if self.ended_by:
            self._die()
        for number, handler in self._handlers.items():
            _signal.signal(number, handler)
        _signal.set_wakeup_fd(-1)

    def _on_signal(self, number: int, _: object) -> None:
        if number == _signal.SIGTSTP and not self.ended_by:
            _signal.alarm(0)
            self._take_keyboard_back()
            self._order(bytes([_signal.SIGSTOP]))  # only now, with the terminal's modes restored
        elif number == _signal.SIGCONT:
            self._lend_keyboard()
        elif number in _FATAL and not self.ended_by:
            self.ended_by = number
            _signal.signal(_signal.SIGALRM, lambda *_: self.__exit__())
            _signal.alarm(_WIND_UP_SECONDS)

    def _die(self) -> None:
        """Ends this process with the signal that it received, so that a shell loop around it stops too."""
        _signal.signal(self.ended_by, _signal.SIG_DFL)
        os.kill(os.getpid(), self.ended_by)

    def _lend_keyboard(self) -> None:
        if self._modes or self.ended_by or not (os.isatty(0) and os.isatty(1)):
            return
        if not _is_foreground():  # bash's `fg` sends no signal to a job that is running
            _signal.signal(_signal.SIGALRM, lambda *_: self._lend_keyboard())
            _signal.setitimer(_signal.ITIMER_REAL, _FOREGROUND_POLL_SECONDS)
            return
        import termios

        self._modes = termios.tcgetattr(0)
        modes = termios.tcgetattr(0)
        # The check's own terminal edits and echoes. Ctrl-C and Ctrl-Z stay signals to us.
        modes[0] &= ~termios.ICRNL
        modes[3] &= ~(termios.ICANON | termios.ECHO | termios.IEXTEN)
        modes[6][termios.VMIN], modes[6][termios.VTIME] = 1, 0
        termios.tcsetattr(0, termios.TCSANOW, modes)
        self._order(wire.KEYS_ON)

    def _take_keyboard_back(self) -> None:
        if self._modes:
            import termios

            self._order(wire.KEYS_OFF)
            try:
                termios.tcsetattr(0, termios.TCSANOW, self._modes)  # type: ignore[arg-type]
            except termios.error:  # the terminal has closed
                return
            finally:
                self._modes = None

    def _order(self, order: bytes) -> None:
        try:
            os.write(self._orders, order)
        except BlockingIOError:  # nobody is reading
            return


def _is_foreground() -> bool:
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:  # not our controlling terminal, so there is no job control to respect
        return True
