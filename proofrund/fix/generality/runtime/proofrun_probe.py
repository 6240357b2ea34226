# mypy: ignore-errors
"""Repeats a test for each trial in the plan, and reports what its assertions saw.

A test file that `probes/python.py` has rewritten loads this into whichever Python 3 the project uses.
`observations.py` describes the plan and the reports.
"""

import copy
import json
import os
import re
import sys
import types
from time import perf_counter

import proofrun_alarm
from proofrun_disguise import Disguise

HERE = os.path.dirname(os.path.abspath(__file__))
with open(HERE + "/plan.json") as _file:
    SETTINGS = json.load(_file)
PLAIN = {"kind": "plain"}
MAX_REPORTS, MAX_INPUTS, MAX_ITEMS, MAX_TEXT, MAX_DEPTH = 300, 200, 50, 2000, 5
REMOTE_NUMBER = -982451653
VARYING = ("nearby", "junk", "together", "larger")
SEQUENCES = (list, tuple, set, frozenset)
_out = os.open(HERE + "/observations", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
_write, _dumps = os.write, json.dumps  # tests may patch these
current = None
"""The trial under way."""
disguise = Disguise(SETTINGS)


class Trial:
    def __init__(self, test, number, plan):
        self.test, self.number, self.kind = test, number, plan["kind"]
        self.old, self.new, self.within = plan.get("old"), plan.get("new"), plan.get("within")
        self.given, self.checks, self.reports, self.outcome = [], [], 0, "held"

    def __enter__(self):
        global current
        current, self.started = self, perf_counter()
        if self.kind in VARYING:  # another input may send the code into an endless loop
            proofrun_alarm.start(SETTINGS["seconds"])
        return self

    def __exit__(self, kind, error, _):
        global current
        proofrun_alarm.stop()
        current = None
        self.end_with(kind, error)
        self.report(-1, self.outcome, seconds=perf_counter() - self.started)
        return True

    def varied(self, leaf):
        if self.within:
            return leaf.replace(self.old, self.new) if leaf in self.within else leaf
        return self.new if leaf == self.old else leaf

    def end_with(self, kind, error=None):
        if kind and self.outcome == "held":
            self.outcome = outcome_of(kind)
            if self.outcome == "failed" and error and error.args:  # all that is known of what it compared
                self.outcome += ": " + str(error)[:MAX_TEXT]

    def report(self, site, outcome, **fields):
        given, self.given, self.reports = self.given[-MAX_INPUTS:], [], self.reports + 1
        if self.reports <= MAX_REPORTS or site == -1:
            fields.update(test=self.test, trial=self.number, site=site, outcome=outcome, given=given)
            _write(_out, _dumps(fields).encode() + b"\n")


def outcome_of(kind):
    if kind is None:
        return "held"
    return (
        "failed"
        if issubclass(kind, AssertionError) or kind.__name__ == "Failed"
        else "raised " + kind.__name__
    )


def trials_of(test):
    return [Trial(test, number, plan) for number, plan in enumerate(SETTINGS["plan"].get(test, [PLAIN]))]


class check:
    """Surrounds one assertion. The test goes on after a failure, so that later assertions are seen too."""

    def __init__(self, site):
        self.site, self.trial, self.fields = site, current, {"operands": []}
        self.outcome = "held"

    def __enter__(self):
        if self.trial:
            self.trial.checks.append(self)

    def __exit__(self, kind, error, _):
        if not self.trial:
            return False
        self.trial.checks.remove(self)
        outcome = self.outcome if kind is None else outcome_of(kind)
        # Where the expected message holds an input, an error that holds the varied one is a new result.
        if kind and outcome == "failed" and error.__context__ and self.trial.kind == "nearby":
            message = str(described(error.__context__.args))
            if holds(str(error), self.trial.old) and holds(message, self.trial.new):
                outcome += ": " + message
        for outer in self.trial.checks if outcome != "held" else ():  # this one is inside a helper of theirs
            outer.outcome = outcome
        self.trial.report(self.site, outcome, **self.fields)
        return kind is not None and (issubclass(kind, Exception) or kind.__name__ == "Failed")


def holds(text, value):
    return re.search(rf"(?<![\w.:]){re.escape(str(value))}(?!\w)", text)


def saw(value):
    if current and current.checks and current.reports < MAX_REPORTS:
        fields = current.checks[-1].fields
        fields["operands"].append(described(value))
        fields["equals_anything"] = fields.get("equals_anything") or (
            current.kind == "wrong" and is_wild(value)
        )
    return value


def member(value):
    """Notes an expected member of a collection. Its wrong value is remote, as a near one may be a member."""
    return expected(value, lambda leaf: wrong(leaf) if isinstance(leaf, str) else REMOTE_NUMBER)


def expected(value, change=None):
    if not current or not current.checks:
        return value
    fields = current.checks[-1].fields
    fields["expected"] = len(fields["operands"])
    fields["operands"].append(described(value))
    # Two wrong values, one in a helper and one in its caller, may be equal again.
    if current.kind != "wrong" or any("is_wronged" in each.fields for each in current.checks):
        return value
    fields["is_wronged"] = True
    other = mapped(value, change or wrong)
    return with_wrong_fields(value) if other is value else other


def with_wrong_fields(value):
    """Returns a copy in which every field is wrong, or else an object that is like no other."""
    fields = getattr(value, "__dict__", None)
    if (
        not fields
        or hasattr(value, "_value_")
        or any(type(each) not in (str, int, float) for each in fields.values())
    ):
        return object()
    try:
        other = copy.copy(value)
        other.__dict__.update({name: wrong(each) for name, each in fields.items()})
        return other
    except Exception:
        return object()


def wrong(value):
    return value * 2 + 7 if isinstance(value, (int, float)) else value[::-1] + "wrong"


def is_wild(value, depth=0):
    """True if the value, or a part of it, is equal to an object that it has never seen."""
    if type(value) in (list, tuple, dict):
        items = list(value.values() if type(value) is dict else value)[:MAX_ITEMS]
        return depth < MAX_DEPTH and any(is_wild(each, depth + 1) for each in items)
    try:
        return type(value).__name__ != "_ANY" and (value == object()) is True
    except Exception:
        return False


def given(value, is_passed=True):
    """Notes an input of the test, and returns what the trial puts in its place."""
    trial = current
    if not trial:
        return value
    if trial.kind == "larger":
        return enlarged(value, trial.old, trial.new) if is_passed else value
    if trial.kind in VARYING:
        return mapped(value, trial.varied, in_keys=True)
    if trial.kind == "plain" and is_passed:
        mapped(value, lambda leaf: trial.given.append(leaf) or leaf, trial.given.append)
        del trial.given[:-MAX_INPUTS]
    return value


def enlarged(value, size, more):
    if type(value) not in (list, tuple, dict) or len(value) != size:
        return value
    if type(value) is dict:
        return dict(value, **{"zq" + str(n): "zq" for n in range(more)})
    return value + copy.deepcopy((value * more)[:more])


def mapped(value, change, note=lambda shape: None, in_keys=False, depth=0):
    """Returns the value with its strings and numbers changed. It is the same object if none has."""
    kind = type(value)
    if kind in (str, bytes) and len(value) <= MAX_TEXT:
        text = value if kind is str else value.decode("latin-1")
        other = change(text)
        return value if other == text else other if kind is str else other.encode("latin-1", "replace")
    if kind in (int, float) and abs(value) < 2**53:
        other = change(value)
        return value if other == value else kind(other)
    if value is None or (kind in (*SEQUENCES, dict) and not value):
        if not depth:
            note(None)
    elif kind in (*SEQUENCES, dict) and depth < MAX_DEPTH and len(value) <= MAX_INPUTS:
        note([len(value)])
        items = [*value.values(), *(value if in_keys else ())] if kind is dict else list(value)
        others = [mapped(each, change, note, in_keys, depth + 1) for each in items]
        if any(one is not other for one, other in zip(items, others)):  # noqa: B905 - for Python 3.9
            return dict(zip(others[len(value) :] or value, others)) if kind is dict else kind(others)  # noqa: B905
    return value


def described(value, depth=0):
    """Returns the value as JSON that is the same in every process."""
    try:
        if value is None or type(value) is bool or (type(value) in (int, float) and abs(value) < 2**53):
            return value
        if isinstance(value, (int, float)) and type(value).__repr__ in (int.__repr__, float.__repr__):
            return json.loads(repr(value)) if abs(value) < 2**53 else {"": repr(value)[:MAX_TEXT]}
        if isinstance(value, str):
            return str.__str__(value)[:MAX_TEXT]
        if depth < MAX_DEPTH and (type(value) in SEQUENCES or type(value).__repr__ is list.__repr__):
            items = [described(each, depth + 1) for each in list(value)[:MAX_ITEMS]]
            return items if isinstance(value, (list, tuple)) else sorted(items, key=str)
        if depth < MAX_DEPTH and (type(value) is dict or type(value).__repr__ is object.__repr__):
            fields = value if type(value) is dict else getattr(value, "__dict__", {})
            return {str(name): described(each, depth + 1) for name, each in list(fields.items())[:MAX_ITEMS]}
        return {"": re.sub(r" at 0x[\da-fA-F]+| id='\d+'", "", repr(value)[:MAX_TEXT])}
    except Exception:
        return {"": type(value).__name__}


def callee(function):
    """Returns the function itself, except in the trials that change how it is called."""
    kind = current and current.kind
    is_builtin = getattr(function, "__module__", None) in ("builtins", None)
    if kind == "disguised" and not is_builtin:
        return lambda *args, **named: disguise.call(function, args, named)
    if kind == "twice" and isinstance(function, types.FunctionType):
        return lambda *args, **named: twice(function, args, named)
    return function


def twice(function, args, named):
    inputs = (*args, *named.values())
    if inputs and all(type(each) in (str, bytes, int, float, bool, dict, *SEQUENCES) for each in inputs):
        function(*copy.deepcopy(args), **copy.deepcopy(named))
    return function(*args, **named)


def repeat_in_pytest(runner):
    original = runner.runtestprotocol

    def protocol(item, log=True, nextitem=None):
        def note(failure, *_, **__):  # it also spares pytest the slow work of showing the failure
            current.end_with(failure.type, failure.value)
            return ""

        item.repr_failure = item._repr_failure_py = note
        trials, reports = trials_of(item.nodeid), []
        for trial in trials:
            with trial:
                # With the parent as the next item, only the test's own fixtures are made anew.
                last = trial is trials[-1]
                reports = original(item, log=log and last, nextitem=nextitem if last else item.parent)
        return reports

    runner.runtestprotocol = protocol


def repeat_in_unittest(unittest):
    original = unittest.TestCase.run

    class Result(unittest.TestResult):
        def addError(self, test, error):
            current.end_with(*error[:2])

        def addSubTest(self, test, subtest, error):
            current.end_with(*(error or [None])[:2])

        addFailure = addError

    def run(case, result=None):
        if current:
            return original(case, result)
        for trial in trials_of(case.id().replace(".", "::")):
            with trial:
                original(copy.copy(case), Result())
        return result

    unittest.TestCase.run = run


def repeat_script(path):
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec")
    for trial in trials_of(os.path.basename(path)):
        with trial:
            try:
                exec(code, {"__name__": "__main__", "__file__": path})
            except SystemExit as leaving:
                trial.end_with(AssertionError if leaving.code else None)
    os._exit(0)


def start(module):
    """Each rewritten test file calls this first. The first call takes over whichever runner is there."""
    if SETTINGS.setdefault("first", module) is not module:
        return
    with open(module["__file__"], "rb") as file:
        uses_unittest = b"unittest" in file.read()
    if "_pytest.runner" in sys.modules:
        repeat_in_pytest(sys.modules["_pytest.runner"])
    elif module["__name__"] == "__main__" and not uses_unittest:
        repeat_script(module["__file__"])
    else:
        repeat_in_unittest(__import__("unittest"))
