# mypy: ignore-errors
"""Finds where a pytest or unittest test failed, and leaves out the tests that a rerun does not want."""

import os
import sys


def pytest_place(report, root):
    """Returns the deepest line of the failure in the test's own file, or else the test's first line."""
    path, line, _ = report.location
    file = os.path.normpath(os.path.join(root, path))
    entries = getattr(getattr(report.longrepr, "reprtraceback", None), "reprentries", ())
    places = [getattr(entry, "reprfileloc", None) for entry in entries]
    places.append(getattr(report.longrepr, "reprcrash", None))
    lines = [place.lineno for place in places if place and os.path.abspath(str(place.path)) == file]
    return file, lines[-1] if lines else 0 if line is None else line + 1


def unittest_place(test, error):
    """Returns the deepest line of the failure in the test's own file, or else in the first file it names."""
    frames, traceback = [], error[2] if error else None
    while traceback:
        if "__unittest" not in traceback.tb_frame.f_globals:
            frames.append((traceback.tb_frame.f_code.co_filename, traceback.tb_lineno))
        traceback = traceback.tb_next
    own = getattr(sys.modules.get(type(test).__module__), "__file__", None)
    file, line = ([frame for frame in frames if frame[0] == own] or frames[:1] or [(own, 0)])[-1]
    return os.path.abspath(file), line or 0


def selection(reports, runner):
    """Returns a test of whether a name is wanted, or None if all are. `results/selection.py` lists them."""
    if not os.path.exists(reports + "/only-tests"):
        return None
    import json

    with open(reports + "/only-tests", encoding="utf-8") as file:
        listed = json.load(file)
    names = set(listed["names"].get(runner, ()))

    def is_wanted(name):
        for root in listed["roots"]:
            name = name.replace(root + "/", "").replace(root, ".")
        return name in names

    return is_wanted if names else None


def pytest_name(root, nodeid):
    path, separator, rest = nodeid.partition("::")
    return os.path.normpath(root + "/" + path) + separator + rest


def pytest_root(config):
    return str(getattr(config, "rootpath", None) or config.rootdir)  # before pytest 6.1


class PytestSelection:
    def __init__(self, is_wanted):
        self.is_wanted = is_wanted

    def pytest_collection_modifyitems(self, config, items):
        wanted, others, root = [], [], pytest_root(config)
        for item in items:
            (wanted if self.is_wanted(pytest_name(root, item.nodeid)) else others).append(item)
        items[:] = wanted
        config.hook.pytest_deselected(items=others)

    # After the plugins that change ids.
    pytest_collection_modifyitems.pytest_impl = {"trylast": True}  # noqa: RUF012

    def pytest_sessionfinish(self, session):
        if session.exitstatus == 5:  # it ran no test, but a later pytest of the command may have them
            session.exitstatus = 0


def keep_wanted(test, is_wanted):
    """Removes the other tests from a unittest suite. Returns False if nothing of `test` is wanted."""
    if hasattr(test, "_tests"):
        test._tests[:] = [each for each in test._tests if keep_wanted(each, is_wanted)]
        return bool(test._tests)
    if not hasattr(test, "id"):
        return True
    module, case = type(test).__module__, type(test).__qualname__
    fixtures = [f"{when}Class ({module}.{case})" for when in ("setUp", "tearDown")]
    fixtures += [f"{when}Module ({module})" for when in ("setUp", "tearDown")]
    return case == "_FailedTest" or any(map(is_wanted, [test.id(), *fixtures]))
