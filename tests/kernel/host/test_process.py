import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from proofrund.kernel.host import process, signals
from proofrund.kernel.host.streams import Streams
from tests.checks.running import pid_in
from tests.support import PATIENCE


def test_time_spent_suspended_is_no_timeout(out, monkeypatch):
    skipped, suspended = 0, threading.Event()
    monkeypatch.setattr(process, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + skipped))
    monkeypatch.setattr(process.Caller, "suspend", lambda _: suspended.set())
    control, orders = os.pipe()
    argv = ["sh", "-c", "echo $$ >leader; until [ -e go ]; do sleep 0.01; done"]
    with open(os.devnull, "r+b") as nothing, open(control), ThreadPoolExecutor() as pool, open(orders, "wb"):
        caller = process.Caller(
            None, b"/", {}, 0, Streams(*[nothing.fileno()] * 3), threading.Event(), control
        )
        run = pool.submit(process.execute, argv, bytes(out), os.environ, 1000, caller, lambda *_: None)
        pid_in(out / "leader")
        os.write(orders, signals.SUSPEND)
        assert suspended.wait(PATIENCE)
        skipped = 2000
        (out / "go").touch()
        os.write(orders, bytes([signal.SIGCONT]))
        assert run.result(PATIENCE).exit_code == 0
