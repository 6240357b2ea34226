# mypy: ignore-errors
"""Records pytest and unittest sessions. `sitecustomize` loads it into whichever Python 3 the project uses."""

import os

REPORTS = None
"""The run's folder for reports. `sitecustomize` sets it."""
INSIDE = "PROOFRUN_INSIDE_TESTS"
WORST_FIRST = ("failed", "skipped", "passed")


class Record:
    """One session's results. Also saved at the start, so a process that dies leaves an unfinished record."""

    def __init__(self, runner):
        import json
        import time

        self.dumps, self.open = json.dumps, open  # tests may patch these
        self.outer = os.environ.get(INSIDE)
        nested = any(name in os.environ for name in (INSIDE, "PYTEST_CURRENT_TEST", "NODE_TEST_CONTEXT"))
        name = f"{int(time.time() * 1e6)}-{os.urandom(4).hex()}.session"
        self.pid, self.path = os.getpid(), os.path.join(REPORTS, name)
        self.outcomes = {}
        self.fields = {"runner": runner, "nested": nested, "unloadable": []}
        os.environ[INSIDE] = "1"
        self.save()

    def note(self, key, name, outcome):
        before = self.outcomes.get(key, (name, "passed"))[1]
        self.outcomes[key] = name, min(before, outcome, key=WORST_FIRST.index)

    def save(self, **fields):
        self.fields.update(fields)
        tests = [(name.encode(errors="backslashreplace").decode(), o) for name, o in self.outcomes.values()]
        try:
            if os.getpid() == self.pid:
                with self.open(self.path, "w") as file:
                    file.write(self.dumps(dict(self.fields, tests=tests)))
        except OSError:
            pass  # the printed output is read instead

    def end(self, **fields):
        self.save(**fields)
        if self.outer is None:
            os.environ.pop(INSIDE, None)


class PytestPlugin:
    def __init__(self):
        self.record = None

    def name(self, nodeid):
        path, separator, rest = nodeid.partition("::")
        root = getattr(self.config, "rootpath", None) or self.config.rootdir  # the latter before pytest 6.1
        return os.path.normpath(os.path.join(str(root), path)) + separator + rest

    def pytest_sessionstart(self, session):
        self.config = session.config
        self.record = Record("pytest")

    def pytest_collectreport(self, report):
        if self.record and report.failed:
            self.record.fields["unloadable"].append(self.name(report.nodeid))
        elif self.record and report.skipped:
            self.record.note(report.nodeid, self.name(report.nodeid), "skipped")

    def pytest_runtest_logreport(self, report):
        key, is_subtest = report.nodeid, hasattr(report, "context")
        if report.outcome == "rerun":
            self.record.outcomes.pop(key, None)
        elif report.failed:
            self.record.note(key, self.name(key), "failed")
        elif not is_subtest and (report.skipped or report.when == "call"):
            passed = report.passed and not hasattr(report, "wasxfail")
            self.record.note(key, self.name(key), "passed" if passed else "skipped")

    def pytest_keyboard_interrupt(self, excinfo):
        # pytest.exit() arrives here, and so does the stop after a collection error.
        if self.record and excinfo.typename != "Interrupted":
            self.record.fields["interrupted"] = True

    def pytest_internalerror(self):
        if self.record:
            self.record.fields["interrupted"] = True

    def pytest_unconfigure(self, config):
        if self.record:
            stats = getattr(config.pluginmanager.get_plugin("terminalreporter"), "stats", {})
            failed = any(outcome == "failed" for _, outcome in self.record.outcomes.values())
            self.record.end(
                finished=not self.record.fields.get("interrupted"),
                retry=bool(getattr(config.option, "lf", False)),
                signature=[len(stats.get("passed", ())), failed],
            )


def hook_pytest(module):
    # A hooked pytest does not need the added naming options, and they would change what its tests see.
    added, options = os.environ.get("PROOFRUN_PYTEST_ADDOPTS"), os.environ.get("PYTEST_ADDOPTS", "")
    if added and options.startswith(added):
        os.environ["PYTEST_ADDOPTS"] = options[len(added) :].strip()
        if not os.environ["PYTEST_ADDOPTS"]:
            del os.environ["PYTEST_ADDOPTS"]
    original = module.Config.parse

    def parse(config, *args, **kwargs):
        if not config.pluginmanager.has_plugin("proofrun"):
            config.pluginmanager.register(PytestPlugin(), "proofrun")
        return original(config, *args, **kwargs)

    module.Config.parse = parse


def watch_result(result, record):
    def note(test, outcome, error=None):
        test = getattr(test, "test_case", test) if type(test).__name__ == "_SubTest" else test
        if type(test).__name__ == "_FailedTest":
            name, why = test._testMethodName, str(error[1]).strip().splitlines()[-1]
            absent = why.endswith(f"{name}'") and ("No module named" in why or "has no attribute" in why)
            if not absent:
                record.fields["unloadable"].append(name)
        else:
            held.append(test)  # keeps it alive, so that its id() is not reused
            record.note(id(test), test.id(), outcome)

    def watch(method, outcome):
        original = getattr(result, method, None)

        def watched(test, *args, **kwargs):
            if method == "addSubTest":
                if args[-1] is not None:
                    note(test, outcome)
            elif not (outcome == "skipped" and type(test).__name__ == "_SubTest"):
                note(test, outcome, *args[:1])
            return original(test, *args, **kwargs)

        if original:
            setattr(result, method, watched)

    held = []
    watch("addSuccess", "passed")
    for method in ("addSkip", "addExpectedFailure"):
        watch(method, "skipped")
    for method in ("addFailure", "addError", "addUnexpectedSuccess", "addSubTest"):
        watch(method, "failed")
    return result


def hook_unittest(module):
    original = module.TextTestRunner.run

    def run(runner, test):
        record, make_result = Record("unittest"), runner._makeResult
        runner._makeResult = lambda: watch_result(make_result(), record)
        ending = {}
        try:
            result = original(runner, test)
            ending = {"finished": True, "signature": [result.testsRun, not result.wasSuccessful()]}
            return result
        finally:
            del runner._makeResult
            record.end(**ending)

    module.TextTestRunner.run = run


HOOKS = {"_pytest.config": hook_pytest, "unittest.runner": hook_unittest}
"""Each is called with its module, just after that has been imported."""
