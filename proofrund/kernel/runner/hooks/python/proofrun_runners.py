# mypy: ignore-errors
"""Records pytest and unittest sessions. `sitecustomize` loads it into whichever Python 3 the project uses."""

import os
import sys
import time

REPORTS = None
"""The run's folder for reports. `sitecustomize` sets it."""
failures = None
"""The module `proofrun_failures`, which `sitecustomize` sets too. Tests may change the search path."""
INSIDE = "PROOFRUN_INSIDE_TESTS"
WORST_FIRST = ("failed", "skipped", "passed")
_open, _getpid, _time, _random = open, os.getpid, time.time, os.urandom  # tests may patch these


def write(name, text):
    try:
        with _open(REPORTS + "/" + name, "w") as file:
            file.write(text)
    except OSError:
        pass  # the run is over, or this process is in a sandbox


def is_nested(runner):
    """True if a test started this session, in this process or another."""
    nested = Record.is_open or INSIDE in os.environ or "PYTEST_CURRENT_TEST" in os.environ
    if nested and Record.is_open != runner:
        write(runner + ".nested", "")
    return nested


class Record:
    """One session's results. Also saved at the start, so a process that dies leaves an unfinished record."""

    is_open = None
    """The runner whose session is under way. A test may clear the environment."""

    def __init__(self, runner, **fields):
        from json import dumps

        self.dumps, self.pid = dumps, _getpid()
        self.name = f"{int(_time() * 1e6)}-{_random(4).hex()}.session"
        self.outcomes = {}
        self.fields = {"runner": runner, "unloadable": [], "places": {}}
        Record.is_open, os.environ[INSIDE] = runner, "1"
        self.save(**fields)

    def note(self, key, name, outcome):
        before = self.outcomes.get(key, (name, "passed"))[1]
        self.outcomes[key] = name, min(before, outcome, key=WORST_FIRST.index)

    def note_place(self, name, find, *details):
        try:
            file, line = find(*details)
            self.fields["places"].setdefault(printable(name), (printable(file), int(line)))
        except Exception:
            pass  # a plugin's own kind of test or report

    def save(self, **fields):
        self.fields.update(fields)
        if _getpid() == self.pid:
            tests = [(printable(name), outcome) for name, outcome in self.outcomes.values()]
            unloadable = [printable(name) for name in self.fields["unloadable"]]
            write(self.name, self.dumps(dict(self.fields, tests=tests, unloadable=unloadable)))

    def end(self, **fields):
        self.save(**fields)
        Record.is_open = None
        os.environ.pop(INSIDE, None)


def printable(name):
    return str(name).encode(errors="backslashreplace").decode()


class PytestPlugin:
    def __init__(self, config):
        self.config = config
        self.record = Record("pytest", starting=True, retry_key=printable(sys.prefix))
        self.root = None
        self.is_configured = self.is_interrupted = False

    def name(self, nodeid):
        return failures.pytest_name(self.root, nodeid)

    def pytest_sessionstart(self):
        self.root = failures.pytest_root(self.config)
        self.record.save(starting=False)

    def pytest_collectreport(self, report):
        if self.root and report.failed:
            self.record.fields["unloadable"].append(self.name(report.nodeid))
        elif self.root and report.skipped:
            self.record.note(report.nodeid, self.name(report.nodeid), "skipped")

    def pytest_runtest_logreport(self, report):
        key, is_subtest = report.nodeid, hasattr(report, "context")
        if report.outcome == "rerun":
            self.record.outcomes.pop(key, None)
        elif report.failed:
            self.record.note(key, self.name(key), "failed")
            self.record.note_place(self.name(key), failures.pytest_place, report, self.root)
        elif not is_subtest and (report.skipped or report.when == "call"):
            passed = report.passed and not hasattr(report, "wasxfail")
            self.record.note(key, self.name(key), "passed" if passed else "skipped")

    def pytest_keyboard_interrupt(self, excinfo):
        # pytest.exit() arrives here, and so does the stop after a collection error or under xdist's -x.
        self.is_interrupted |= excinfo.typename != "Interrupted"

    def pytest_internalerror(self):
        self.is_interrupted = True

    def pytest_sessionfinish(self):
        self.record.save(finished=not self.is_interrupted, retry=getattr(self.config.option, "lf", False))

    # Before the project's own, which may leave with `os._exit` to be rid of its threads.
    pytest_sessionfinish.pytest_impl = {"tryfirst": True}  # noqa: RUF012

    def pytest_unconfigure(self):
        self.is_configured = True

    def close(self):
        option = self.config.option
        only_asked = getattr(option, "help", False) or getattr(option, "markers", False)
        self.record.end(discarded=bool(not self.root and (only_asked or not self.is_configured)))


def hook_pytest(module):
    # A hooked pytest does not need the added naming options, and they would change what its tests see.
    added, options = os.environ.get("PROOFRUN_PYTEST_ADDOPTS"), os.environ.get("PYTEST_ADDOPTS", "")
    if added and options.startswith(added):
        os.environ["PYTEST_ADDOPTS"] = options[len(added) :].strip()
        if not os.environ["PYTEST_ADDOPTS"]:
            del os.environ["PYTEST_ADDOPTS"]
    original = module.Config.parse

    def parse(config, *args, **kwargs):
        __tracebackhide__ = True
        nested = is_nested("pytest")
        is_worker = "PYTEST_XDIST_WORKER" in os.environ and "PYTEST_CURRENT_TEST" not in os.environ
        is_wanted = (is_worker or not nested) and failures.selection(REPORTS, "pytest")
        if is_wanted:
            config.pluginmanager.register(failures.PytestSelection(is_wanted), "proofrun-selection")
        if nested:
            return original(config, *args, **kwargs)
        plugin = PytestPlugin(config)
        config.pluginmanager.register(plugin, "proofrun")
        try:
            parsed = original(config, *args, **kwargs)  # loads conftest.py
        except BaseException:
            plugin.record.end()
            raise
        config.add_cleanup(plugin.close)
        return parsed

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
            if outcome == "failed":
                record.note_place(test.id(), failures.unittest_place, test, error)

    def watch(method, outcome):
        original = getattr(result, method, None)

        def watched(test, *args, **kwargs):
            if method == "addSubTest":
                if args[-1] is not None:
                    note(test, outcome, args[-1])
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


def watch_loading(method):
    """Leaves an unfinished record if the process ends while test modules are imported."""

    def load(loader, *args, **kwargs):
        if is_nested("unittest"):
            return method(loader, *args, **kwargs)
        record, is_loaded = Record("unittest", starting=True), False
        try:
            tests, is_loaded = method(loader, *args, **kwargs), True
            return tests
        except Exception:
            is_loaded = sys._getframe(1).f_globals.get("__name__") != "unittest.main"  # it may be handled
            raise
        finally:
            record.end(discarded=is_loaded)

    return load


def hook_unittest(module):
    original_run, original_init = module.TextTestRunner.run, module.result.TestResult.__init__

    def run(runner, test):
        if is_nested("unittest"):
            return original_run(runner, test)
        is_wanted = failures.selection(REPORTS, "unittest")
        if is_wanted:
            failures.keep_wanted(test, is_wanted)
        record, make_result = Record("unittest"), runner._makeResult
        runner._makeResult = lambda: watch_result(make_result(), record)
        finished = False
        try:
            result, finished = original_run(runner, test), True
            return result
        finally:
            del runner._makeResult
            record.end(finished=finished)

    def init(result, *args, **kwargs):
        if not is_nested("unittest"):  # a runner with a `run` of its own
            write("unittest.unreached", "")
        original_init(result, *args, **kwargs)

    module.TextTestRunner.run, module.result.TestResult.__init__ = run, init
    loader = getattr(sys.modules.get("unittest.loader"), "TestLoader", None)
    for name in ("discover", "loadTestsFromNames") if loader else ():
        setattr(loader, name, watch_loading(getattr(loader, name)))


HOOKS = {"_pytest.config": hook_pytest, "unittest.runner": hook_unittest}
"""Each is called with its module, just after that has been imported."""
