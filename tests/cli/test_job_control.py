import subprocess
import sys

from tests.support import PATIENCE

TAKEN_BY_ANOTHER_THREAD = """
import os, signal, threading
from proofrun_cli.host.job_control import JobControl

with JobControl() as job:
    threading.Timer(0.2, lambda: signal.pthread_kill(threading.get_ident(), signal.SIGCONT)).start()
    print(signal.Signals(os.read(job.control, 1)[0]).name)
"""


def test_a_signal_that_another_thread_takes_is_passed_on_while_the_main_thread_waits():
    argv = [sys.executable, "-c", TAKEN_BY_ANOTHER_THREAD]
    assert subprocess.check_output(argv, stdin=subprocess.DEVNULL, timeout=PATIENCE) == b"SIGCONT\n"
