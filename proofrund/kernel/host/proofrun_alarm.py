# mypy: ignore-errors
"""Interrupts a test that runs too long. It is copied beside the Python probe, which imports it."""

import signal


class TimeIsUp(BaseException):
    pass


def _interrupt(*_):
    raise TimeIsUp


def start(seconds):
    signal.signal(signal.SIGALRM, _interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)


def stop():
    signal.setitimer(signal.ITIMER_REAL, 0)
