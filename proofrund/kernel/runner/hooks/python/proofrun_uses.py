# mypy: ignore-errors
"""Reports which of the project's files a Python process used, and which project file made it do so.

It prints nothing and never raises. `kernel/sources/uses.py` explains each kind of use.
"""

import os
import sys

_open, _isfile, _environ = open, os.path.isfile, os.environ  # tests may patch these
PATH_TYPES = (str, bytes, os.PathLike)


class UseReporter:
    def __init__(self, top, report, absolute, is_installed):
        self.top, self.report, self.absolute, self.is_installed = top + "/", report, absolute, is_installed
        self.seen = set()
        self.listeners = {
            "open": self.opened,
            "sqlite3.connect": self.opened,
            "exec": self.executed,
            "subprocess.Popen": lambda _, words, folder, *rest: self.started(words, folder),
            "os.system": self.started,
            "sys.excepthook": self.crashed,
        }

    def hear(self, event, arguments):
        if event in self.listeners:
            try:  # noqa: SIM105 - `contextlib` is slow to import
                self.listeners[event](*arguments)
            except Exception:
                pass

    def name_of(self, path):
        """Returns the path from the project's root, or "" for anything that is not the project's."""
        if not isinstance(path, PATH_TYPES):
            return ""
        path = self.absolute(path)
        is_own = path.startswith(self.top) and not self.is_installed(path) and "/<" not in path
        return path[len(self.top) :] if is_own else ""

    def note(self, *use):
        if use not in self.seen:
            self.seen.add(use)
            self.report("use", "\n".join(use))

    def nearest(self, frame):
        """Returns the innermost frame of the project's own code and its file, or None and ""."""
        while frame:
            name = self.name_of(frame.f_code.co_filename)
            if name:
                return frame, name
            frame = frame.f_back
        return None, ""

    def is_read_directly(self):
        """True if the project's code opens a file itself, and not through an import or a traceback."""
        frame = sys._getframe()
        while frame and frame.f_globals.get("__name__", "").startswith((__name__, "pathlib")):
            frame = frame.f_back
        return bool(frame and self.name_of(frame.f_code.co_filename))

    def opened(self, path, *_):
        name = self.name_of(path)
        if not name or name.endswith(".pyc") or (name.endswith(".py") and not self.is_read_directly()):
            return
        if any(self.name_of(word.rpartition("=")[2]) == name for word in sys.argv[1:]):
            self.note("handed", name, "")
            return
        frame, by = self.nearest(sys._getframe())
        how = "opened"
        while frame:  # a function that was given the path opens it for its caller
            was_given = name in map(self.name_of, arguments_of(frame)) and not is_default(name, frame)
            frame, caller = self.nearest(frame.f_back)
            if was_given and caller and caller != by:
                how, by = "handed", caller
        self.note(how, name, by)

    def executed(self, code):
        name = self.name_of(code.co_filename)
        if not name:
            return
        is_main = name == self.name_of(vars(sys.modules["__main__"]).get("__file__"))
        if not is_main:
            self.note("loaded", name, self.nearest(sys._getframe())[1])
        elif is_inside_a_test():
            self.note("started", name, "")
        else:
            self.note("program" if sys.argv[1:] else "script", name, "")

    def started(self, words, folder=None):
        if not is_inside_a_test():
            return
        by = self.nearest(sys._getframe())[1]
        self.note("started", "", by)
        for word in [words] if isinstance(words, PATH_TYPES) else words:
            for part in (os.fsdecode(word), *os.fsdecode(word).split()):
                path = os.path.join(os.fsdecode(folder or ""), part)
                if self.name_of(path) and _isfile(path):
                    self.note("started", self.name_of(path), by)

    def crashed(self, _hook, _kind, _error, trace):
        from opcode import opname

        last = None
        while trace:
            last = trace if self.name_of(trace.tb_frame.f_code.co_filename) else last
            trace = trace.tb_next
        # An `assert` or a `raise` is a judgement, and no crash.
        if last and opname[last.tb_frame.f_code.co_code[last.tb_lasti]] != "RAISE_VARARGS":
            self.note("crashed", self.name_of(last.tb_frame.f_code.co_filename), "")


def arguments_of(frame):
    code = frame.f_code
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return [frame.f_locals.get(name) for name in names]


def is_default(name, frame):
    """True if the frame's own file spells out the name, as it does for a parameter's default."""
    with _open(frame.f_code.co_filename, "rb") as file:
        return os.fsencode(os.path.basename(name)) in file.read()


def is_inside_a_test():
    return "PROOFRUN_INSIDE_TESTS" in _environ or "PYTEST_CURRENT_TEST" in _environ
