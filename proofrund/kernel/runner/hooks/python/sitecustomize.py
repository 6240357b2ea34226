# mypy: ignore-errors
"""Reports what each Python process of a run rested on. Any Python 3 of the project's may load it.

It prints nothing, imports only built-in modules, and never raises. `process_reports` reads what it
writes.
"""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
REPORTS = os.environ.get("PROOFRUN_REPORTS")
IS_NESTED = "PROOFRUN_INSIDE_TESTS" in os.environ
RUNNERS = ("_pytest.config", "unittest.runner")
INSTALLED = (os.path.dirname(os.__file__) + "/", HERE + "/")
EXTENSION = [*sys.modules["_imp"].extension_suffixes(), ".so"][0]
# Tests may patch these, and count their calls.
_open, _write, _close, _getcwd = os.open, os.write, os.close, os.getcwd
_fsdecode, _fsencode, _normpath = os.fsdecode, os.fsencode, os.path.normpath


def report(kind, *values):
    """Appends in one write, so that the reports of several processes do not mix."""
    start = "{}{}\0".format("nested " * IS_NESTED, kind)
    try:
        fd = _open(REPORTS + "/processes", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            _write(fd, b"".join(_fsencode(start + value + "\0") for value in values))
        finally:
            _close(fd)
    except (OSError, ValueError):
        pass


def absolute(name):
    path = _fsdecode(name)
    return _normpath(path if path.startswith("/") else _getcwd() + "/" + path)


def is_installed(path):
    return path.startswith(INSTALLED) or "/site-packages/" in path or "/dist-packages/" in path


def search_path():
    return [os.path.abspath(entry) for entry in sys.path if isinstance(entry, str) and entry != HERE]


def report_start():
    report("program", sys.executable or "")
    report("hooked under", os.environ.get("PYTHONPATH", ""))
    report("python path", *search_path())
    for folder in () if IS_NESTED else search_path():
        if folder.endswith("-packages") and os.path.isdir(folder):
            names = [name for name in os.listdir(folder) if name.endswith("-info")]
            report("packages seen", "\n".join([folder, *names]))


def report_end(finder):
    try:
        # Not `getattr`, which would wake a lazy module.
        spaces = [object.__getattribute__(m, "__dict__") for m in list(sys.modules.values()) if is_module(m)]
        files = {space.get("__file__") for space in spaces if isinstance(space.get("__file__"), str)}
        report("python path", *search_path())
        report("module", *(os.path.abspath(file) for file in files if not is_installed(file)))
        for name, folders in list(finder.sought.items()):
            if name not in sys.modules:
                stems = [os.path.join(folder, name.rpartition(".")[2]) for folder in folders or search_path()]
                endings = [".py", EXTENSION] if folders else [".py"]
                report("missing", *(s + end for s in stems if not is_installed(s) for end in endings))
        # Python leaves `-m` there until it has found the module.
        if (
            sys.argv[:1] == ["-m"]
            and "pytest" in finder.sought
            and "pytest" not in sys.modules
            and not IS_NESTED
        ):
            _close(_open(REPORTS + "/pytest.absent", os.O_WRONLY | os.O_CREAT, 0o600))
    except Exception:
        pass


def is_module(value):
    return issubclass(type(value), type(sys))


class ImportWatcher:
    """Notes what is imported, and hooks each test runner as it arrives."""

    proofrun_folder = HERE

    def __init__(self):
        self.sought = {}
        self.runners = None

    def find_spec(self, name, path=None, target=None):
        self.sought[name] = path
        if name == "tox" and hasattr(sys, "addaudithook"):
            sys.addaudithook(pass_hooks_on)
        if name not in RUNNERS:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)
        if spec is None or type(spec.loader).__name__ != "SourceFileLoader":
            return None
        self.runners = self.runners or load(PathFinder.find_spec("proofrun_runners", [HERE]))
        self.runners.REPORTS = REPORTS
        self.runners.failures = load(PathFinder.find_spec("proofrun_failures", [HERE]))
        execute, hook = spec.loader.exec_module, self.runners.HOOKS[name]

        def exec_module(module):
            execute(module)
            hook(module)

        spec.loader.exec_module = exec_module
        return spec


def pass_hooks_on(event, arguments):
    """tox gives its commands only the variables that it knows."""
    if (
        event == "subprocess.Popen"
        and isinstance(arguments[3], dict)
        and "PROOFRUN_INSIDE_TESTS" not in os.environ
    ):
        env = arguments[3]
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [HERE, env.get("PYTHONPATH")]))
        env.update({name: os.environ[name] for name in PASSED_ON if name in os.environ})


PASSED_ON = ("PROOFRUN_REPORTS", "PROOFRUN_REPORT_READS", "PROOFRUN_REPORT_USES", "GIT_TRACE2_EVENT")


def report_reads(top):
    """inotify names no process, and other systems cannot show reads at all."""
    seen = set()

    def hear(event, arguments):
        if event in ("open", "sqlite3.connect") and isinstance(arguments[0], (str, bytes, os.PathLike)):
            try:
                path = absolute(arguments[0])
            except (OSError, TypeError):
                return
            if path not in seen and path.startswith(top) and not is_installed(path):
                seen.add(path)
                report("opened", path)

    sys.addaudithook(hear)


def load(spec):
    module = type(sys)(spec.name)
    module.__file__, module.__spec__, module.__loader__ = spec.origin, spec, spec.loader
    if spec.submodule_search_locations:
        module.__path__ = spec.submodule_search_locations
    if spec.name == "sitecustomize":
        sys.modules[spec.name] = module
    spec.loader.exec_module(module)
    return module


def load_next_sitecustomize():
    finder = sys.modules["_frozen_importlib_external"].PathFinder
    # Only later folders: an earlier sitecustomize may be the one that loaded this one.
    folders = [os.path.abspath(folder) for folder in sys.path]
    later = folders[folders.index(HERE) + 1 :] if HERE in folders else folders
    spec = finder.find_spec("sitecustomize", [folder for folder in later if folder != HERE])
    if spec and spec.loader:
        load(spec)


def start():
    import atexit

    finder = ImportWatcher()
    sys.meta_path.insert(0, finder)
    atexit.register(report_end, finder)
    try:  # noqa: SIM105 - `contextlib` is slow to import
        report_start()
    except OSError:
        pass
    if os.environ.get("PROOFRUN_REPORT_READS") and hasattr(sys, "addaudithook"):
        report_reads(os.environ["PROOFRUN_REPORT_READS"] + "/")
    if hasattr(sys, "addaudithook") and os.path.exists(REPORTS + "/covered"):
        spec = sys.modules["_frozen_importlib_external"].PathFinder.find_spec("proofrun_overwrites", [HERE])
        load(spec).start(REPORTS, absolute)
    if os.environ.get("PROOFRUN_REPORT_USES") and hasattr(sys, "addaudithook"):
        spec = sys.modules["_frozen_importlib_external"].PathFinder.find_spec("proofrun_uses", [HERE])
        sys.addaudithook(
            load(spec).UseReporter(os.environ["PROOFRUN_REPORT_USES"], report, absolute, is_installed).hear
        )


if __name__ == "sitecustomize":
    if REPORTS and not any(hasattr(finder, "proofrun_folder") for finder in sys.meta_path):
        start()
    load_next_sitecustomize()
