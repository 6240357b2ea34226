"""Starts a scenario's app on a free port, waits until it is ready, and stops it."""

import http.client
import os
import re
import socket
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from urllib.parse import quote

from proofrund.browser.scenario import App
from proofrund.kernel.config.durations import format_duration
from proofrund.kernel.errors import CancelledError, ProofRunError
from proofrund.kernel.host import signals
from proofrund.kernel.host.process import Caller, ProcessExit, execute
from proofrund.kernel.host.streams import Streams
from proofrund.kernel.runner.capture import Capture

_HOST = "localhost"  # some servers listen only on ::1, and others only on 127.0.0.1
_PORT = r"\$PORT\b|\$\{PORT\}"
_POLL_SECONDS = 0.03


class NotStartedError(ProofRunError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the app did not start: {cause}")


class RunningApp:
    """Runs the app as a check is run, so its process group ends even if this process is killed."""

    def __init__(self, app: App, env: Mapping[str, str], umask: int) -> None:
        self._app, self._port = app, _free_port()
        self.origin = f"http://{_HOST}:{self._port}"
        self.output = Capture()
        self._exit: ProcessExit | None = None
        own = {name: self._with_port(value) for name, value in app.env.items()}
        self._env = {"PYTHONUNBUFFERED": "1", **env, **own, "PORT": str(self._port)}
        control, self._cancel = signals.control_pipe()
        self._caller = Caller(None, os.getcwdb(), env, umask, Streams(0, 1, 2), threading.Event(), control)
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        """Returns once the app is ready."""
        self._thread.start()
        deadline, answer = time.monotonic() + self._app.timeout, None
        while (left := deadline - time.monotonic()) > 0:
            answer = self._status(left) or answer
            if not self._thread.is_alive():
                raise NotStartedError(self._how_it_ended())
            if answer and (answer < 400 or not self._app.ready):
                return
            time.sleep(_POLL_SECONDS)
        seen = f"{self._app.ready} still answered {answer}" if answer else "nothing answered on $PORT"
        raise NotStartedError(f"{seen} after {format_duration(self._app.timeout)}")

    def stop(self) -> None:
        if self._thread.is_alive():
            os.write(self._cancel, signals.CANCEL)
            self._thread.join()

    def _run(self) -> None:
        argv = [self._with_port(word) for word in self._app.start]
        with suppress(CancelledError), self._caller.silenced() as caller:
            self._exit = execute(
                argv, caller.cwd, self._env, None, caller, lambda chunk, _: self.output.add(chunk)
            )

    def _how_it_ended(self) -> str:
        if not self._exit or self._exit.failure:
            return f"{self._app.start[0]} cannot be run"
        return f"it exited with {self._exit.exit_code} before it was ready"

    def _status(self, seconds: float) -> int | None:
        connection = http.client.HTTPConnection(_HOST, self._port, timeout=seconds)
        with suppress(OSError, http.client.HTTPException), closing(connection):
            connection.request("GET", quote(self._app.ready or "/", safe="/?&=%:+,"))
            return connection.getresponse().status
        return None

    def _with_port(self, text: str) -> str:
        return re.sub(_PORT, str(self._port), text)


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
