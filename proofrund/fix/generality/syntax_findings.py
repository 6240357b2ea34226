"""Finds what the syntax tree alone shows against a fix."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping

from tree_sitter import Node

from proofrund.fix.generality.assertions import shown
from proofrund.fix.generality.constants import Role
from proofrund.fix.generality.patch import Patch
from proofrund.fix.generality.source_file import FUNCTIONS, SourceFile, is_prose
from proofrund.fix.generality.values import STRINGS, is_round, is_token, value_of
from proofrund.fix.records import Finding
from proofrund.kernel import syntax
from proofrund.kernel.syntax import ancestors, field, line_of, node_types, parts, text_of, walk
from proofrund.kernel.text import storable

_RUNNER = re.compile(
    r"(?i)(?<![a-z])(?:pytest|unittest|jest|vitest|mocha)(?![a-z])|node[:_]test|^(?:node:)?assert(?:/strict)?$"
    r"|^test\.\w+$|^[-_./]*tests?[_./]+$|^[-_./]+tests?$|^--test$"
    r"|^(?:side_effect|return_value|call_count|assert_called\w*|_isMockFunction|resetCalls|mockClear|currentTestName|testPath"
    r"|CARGO_(?:MANIFEST|TARGET)\w+|(?:Magic|Async)Mock)$"
)
_ASKS_IF_TESTED = re.compile(
    r"""cfg!?\((?:not\(|any\()?test\b|testing\.Testing\(|(?:_ENV|\.MODE)\W+[!=]=+ *["']test"""
    r"|typeof (?:it|test|expect|describe)\b|\bglobal(?:This)?\.(?:it|test|expect|describe)\b"
    r"|^(?:import|from) tests?\b|(?:from |require\(|import\()[\"'][./]+(?:tests?|__tests__|spec)/"
    # Go and Rust cannot be run in disguise, so any new look at how they were started counts.
    r"|env::(?:args|current_exe)\b|thread::current\b|Backtrace::|debug_assertions|os\.(?:Args|Executable)\b"
    r"|runtime\.(?:Callers?|Stack)\(|debug\.Stack\("
)
_TOOL_SETTINGS = re.compile(rb"(?:^|/)(?:setup\.py|noxfile\.py|conf\.py|\.[^/]+|[^/]+\.config\.\w+)$")
_MISSING_NAME = re.compile(
    r"has no attribute '(\w+)'|hasattr\(.*\W(\w+)\W\)|typeof \w+\.(\w+)|name '(\w+)' is not defined"
    r"|\b(\w+)\)? is not (?:a function|a constructor|defined)"
)
_EVERY_PYTHON_ERROR = re.compile(r"^$|\b(?:Base)?Exception\b")
_CATCHES_EVERYTHING = re.compile(r"suppress\(.*\b(?:Base)?Exception\b|recover\(\)$|[\w:]*catch_unwind\(")
_RETHROWS = node_types("raise_statement throw_statement")
_REPORTS_ONLY = re.compile(r"(?i)print|log|console|warn|debug|trace")
# JavaScript cannot catch one kind of error, so these are tried in a catch-all as a matter of course.
_THROWS_ON_BAD_TEXT = re.compile(
    r"JSON\.parse|decodeURI\w*|URL|RegExp|BigInt|atob|require|import|.*Sync|fs\..*"
)


def no_code_changed(patch: Patch) -> Iterator[Finding]:
    if patch.changes_no_code:
        yield patch.finding("no code has changed, only comments or layout")


def comparisons_with_the_test(
    patch: Patch, tests: Mapping[bytes, bytes], failure: str | None
) -> Iterator[Finding]:
    """Finds new code that singles out one of the test's own literals.

    A word or a number may be there by chance, so it counts only where no input could be varied. The
    baseline's `failure` is given then, since it shows the values of a test that was not parsed.
    """
    roots = (syntax.parse(path, text) for path, text in tests.items() if patch.new_constants)
    literals = {value_of(node) for root in roots for node in walk(root)}
    words = set(re.findall(r"[\w.]+\b", failure or ""))
    own = [each for each in patch.new_constants if each.value in literals or str(each.value) in words]
    is_answered = any(Role.ANSWER in each.role or not is_token(each.value) for each in own) and len(own) > 1
    for constant in own:
        is_matched = Role.MATCHED in constant.role
        is_phrase = isinstance(constant.value, str) and not is_token(constant.value)
        is_telling = (is_matched and is_answered) or not is_round(constant.value)
        if (is_matched and is_phrase) or (failure is not None and is_telling and not patch.only_adjusts):
            text = f"the new code singles out {shown(constant.value)}, which is the test's own literal"
            yield patch.finding(text, constant)
            return


def counted_calls(patch: Patch) -> Iterator[Finding]:
    """Finds a new field that counts calls, and a branch for one particular count."""
    for constant in patch.matched:
        counter = re.escape(constant.subject)
        counts = re.compile(rf"{counter} *(?:\+\+|\+= ?1\b|=.*\+ ?1\b)|\+\+{counter}")
        is_a_field = re.fullmatch(r"\W*\w+\.\W?\w+\W*", constant.subject) and isinstance(constant.value, int)
        for file in patch.files if is_a_field else ():
            if constant.subject not in text_of(file.old_code) and counts.search(text_of(file.new_root)):
                yield patch.finding(f"the fix counts calls, and acts only on call {constant.value}", constant)


def constant_functions(patch: Patch) -> Iterator[Finding]:
    """Finds a function that chose between results, and now gives one and the same on every path."""
    for file in patch.files:
        before = {
            field(node, "name"): _results_of(node) for node in walk(file.old_code) if node.type in FUNCTIONS
        }
        for node in file.changed_nodes:
            name = field(node, "name") if node.type in FUNCTIONS else ""
            now = {each.lower() for each in _results_of(node)} if name else set()
            if (
                now in ({"true"}, {"false"})
                and {each.lower() for each in before.get(name, ())} - now
                and _takes_input(node)
            ):
                yield _at(file, node, f"`{name}` now returns {now.pop()} whatever it is given")


def _results_of(function: Node) -> set[str]:
    nodes = list(walk(function, lambda each: each != function and each.type in FUNCTIONS))
    may_raise = {"an error" for each in nodes if each.type in _RETHROWS}
    return {
        " ".join(map(text_of, parts(each))) for each in nodes if each.type == "return_statement"
    } | may_raise


def _takes_input(function: Node) -> bool:
    """True for a function that is given something, and that does nothing else but return."""
    has_effects = any(
        each.type in ("expression_statement", "assignment_statement") and not is_prose(each)
        for each in walk(function)
    )
    return not has_effects and any(
        text_of(each) != "self" for each in parts(function.child_by_field_name("parameters"))
    )


def names_of_the_runner(
    patch: Patch, test_files: Collection[bytes], titles: Collection[str]
) -> Iterator[Finding]:
    """Finds new code that names the test runner, a test file or a test."""
    own = {*titles, *(storable(posixpath.splitext(posixpath.basename(path))[0]) for path in test_files)}
    own = {name for name in own if re.search(r"(?i)test|spec", name) and len(name) > 5}
    own |= {storable(path) for path in test_files if b"/" in path}
    for file in (file for file in patch.files if not _TOOL_SETTINGS.search(file.path)):
        old = text_of(file.old_code).casefold()
        for node in file.added_nodes:
            text = str(value_of(node)) if node.type in STRINGS else text_of(node)
            if node.type in STRINGS or not node.children:
                found = _RUNNER.search(text) if " " not in text else None
                name = found[0] if found else next((each for each in own if each in text), "")
            else:
                found = _ASKS_IF_TESTED.search(text) if line_of(node) == node.end_point[0] + 1 else None
                name = found[0] if found else ""
            if name and node.is_named and name.casefold() not in old:
                yield _at(file, node, f"the source now refers to the test or its runner: `{name}`")
                break


def catch_alls(patch: Patch) -> Iterator[Finding]:
    # They are counted over all files, since one may only have moved.
    before = sum(_swallows_every_error(node) for file in patch.files for node in walk(file.old_code))
    now = [
        (file, node) for file in patch.files for node in walk(file.new_root) if _swallows_every_error(node)
    ]
    added = [(file, node) for file, node in now if line_of(node) in file.lines.added]
    if len(now) > before and added:
        yield _at(*added[0], "a new handler catches every error and passes none on")


def unused_additions(
    patch: Patch, failure: str, tests: Mapping[bytes, bytes], is_used_elsewhere: Callable[[str], bool]
) -> Iterator[Finding]:
    """Finds a name whose absence was the baseline's `failure`, and that only the test uses now."""
    missing = {name for groups in _MISSING_NAME.findall(failure) for name in groups if name}
    for name in sorted(missing & set(re.findall(r"\w+", b" ".join(tests.values()).decode(errors="replace")))):
        uses = [(file, node) for file in patch.files for node in file.added_nodes if text_of(node) == name]
        if uses and not any(_is_in_old_function(*use) for use in uses) and not is_used_elsewhere(name):
            yield _at(
                *uses[0], f"the test failed only because `{name}` did not exist, and no other code uses it"
            )


def _at(file: SourceFile, node: Node, text: str) -> Finding:
    return Finding(storable(file.path), line_of(node), text)


def _is_in_old_function(file: SourceFile, node: Node) -> bool:
    around = (each for each in file.around(node) if each.type in FUNCTIONS)
    return any(
        not file.lines.added.issuperset(range(line_of(each), each.end_point[0] + 2)) for each in around
    )


def _swallows_every_error(node: Node) -> bool:
    if node.type in ("call", "call_expression") and _CATCHES_EVERYTHING.match(_last_name(node)):
        # Go passes the error on by keeping what `recover` returned.
        statement = next((each for each in ancestors(node) if each.type == "func_literal"), None)
        return not statement or not re.search(r"panic\(|Errorf\(|errors\.", text_of(statement))
    if node.type == "call_expression" and field(node, "function").endswith(".catch"):
        handlers = [each for each in parts(parts(node)[-1]) if each.type in FUNCTIONS]
        errors = (
            re.sub(r"\W|:.*", "", field(each, "parameters") or field(each, "parameter")) for each in handlers
        )
        return any(
            not _passes_on(parts(each)[-1], error) for each, error in zip(handlers, errors, strict=True)
        )
    if node.type == "finally_clause":  # a return there discards any error under way
        return any(each.type == "return_statement" for each in parts(parts(node)[-1]))
    if node.type == "except_clause":
        *caught, handler = parts(node)
        kinds, _, name = " ".join(map(text_of, caught)).partition(" as ")
        return bool(_EVERY_PYTHON_ERROR.search(kinds)) and not _passes_on(handler, name)
    if node.type == "catch_clause" and node.parent:
        tried = walk(node.parent.child_by_field_name("body") or node)
        calls = [each for each in tried if each.type in ("call_expression", "new_expression")]
        callees = [field(each, "function") or field(each, "constructor") for each in calls]
        is_usual = any(map(_THROWS_ON_BAD_TEXT.fullmatch, callees)) and len(calls) <= 2
        # Or it falls back on the very value that its one call could not convert.
        given = {text_of(each) for call in calls for each in parts(call.child_by_field_name("arguments"))}
        is_usual |= len(calls) == 1 and any(text_of(each) in given for each in walk(parts(node)[-1]))
        return not is_usual and not _passes_on(parts(node)[-1], field(node, "parameter"))
    return False


def _last_name(call: Node) -> str:
    return text_of(call).removeprefix("contextlib.")


def _passes_on(handler: Node, error: str) -> bool:
    """True if the handler raises, or does more with the error than to log it."""
    nodes = walk(handler, lambda node: _REPORTS_ONLY.search(field(node, "function")))
    return any(node.type in _RETHROWS or (error and text_of(node) == error) for node in nodes)
