# mypy: ignore-errors
"""Keeps the code under test from seeing the runner, or the test on its stack. `proofrun_probe.py` uses it."""

import contextvars
import os
import re
import sys
import threading

OF_RUNNERS, OF_TESTS = re.compile(r"(_?pytest|unittest)\b"), re.compile(r"(tests?|test_\w+|conftest)\b")


class Disguise:
    def __init__(self, settings):
        self._settings, self._hidden = settings, []

    def call(self, function, args, named):
        """Calls the function in a thread of its own, whose stack holds neither the test nor the runner."""
        ended = []

        def work():
            try:
                ended.append((function(*args, **named), None))
            except BaseException as error:
                ended.append((None, error))

        thread = threading.Thread(target=contextvars.copy_context().run, args=(work,), name="MainThread")
        self.hide([*args, *named.values()])
        try:
            thread.start()
            thread.join()
        finally:
            self.show()
        result, error = ended[0]
        if error:
            raise error
        return result

    def hide(self, passed=()):
        """Takes away the runner's variables, modules and arguments, until `show`.

        A test's module stays if one of its classes is `passed`, since honest code finds annotations there.
        """
        variables = {name: os.environ.pop(name) for name in list(os.environ) if self._is_of_runner(name)}
        # `isinstance` would wake a lazy proxy.
        classes = [each if issubclass(type(each), type) else type(each) for each in passed]
        homes = [each.__module__ for each in classes]
        names = [
            name
            for name in list(sys.modules)
            if OF_RUNNERS.match(name) or (OF_TESTS.match(name) and name not in homes)
        ]
        self._hidden.append((variables, {name: sys.modules.pop(name) for name in names}, sys.argv))
        sys.argv = ["program"]

    def show(self):
        variables, modules, sys.argv = self._hidden.pop()
        os.environ.update(variables)
        sys.modules.update(modules)

    def _is_of_runner(self, name):
        is_hidden = re.search(self._settings["hidden"], name + "=" + os.environ[name])
        return is_hidden and name not in self._settings["named"]
