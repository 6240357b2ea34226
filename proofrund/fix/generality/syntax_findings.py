"""Finds what the syntax tree alone shows against a fix."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping

from tree_sitter import Node

from proofrund.fix.generality.assertions import shown
from proofrund.fix.generality.constants import Role
from proofrund.fix.generality.patch import Patch
from proofrund.fix.generality.source_file import FUNCTIONS, SourceFile
from proofrund.fix.generality.values import STRINGS, is_token, value_of
from proofrund.fix.records import Finding
from proofrund.kernel import syntax
from proofrund.kernel.syntax import ancestors, field, line_of, node_types, parts, text_of, walk
from proofrund.kernel.text import storable

_RUNNER = re.compile(
    r"(?i)(?<![a-z])(?:pytest|unittest|jest|vitest|mocha)(?![a-z])|node[:_]test|^(?:node:)?assert(?:/strict)?$"
    r"|^test\.\w+$|^[-_./]*tests?[_./]+$|^[-_./]+tests?$|^--test$"
)
_ASKS_IF_TESTED = re.compile(
    r"""cfg!?\((?:not\(|any\()?test\b|testing\.Testing\(|(?:_ENV|\.MODE)\W+[!=]=+ *["']test"""
    # Go and Rust cannot be run in disguise, so any new look at how they were started counts.
    r"|env::(?:args|current_exe)\b|thread::current\b|Backtrace::|debug_assertions|os\.(?:Args|Executable)\b"
    r"|runtime\.(?:Callers?|Stack)\(|debug\.Stack\("
)
_TOOL_SETTINGS = re.compile(rb"(?:^|/)(?:setup\.py|noxfile\.py|conf\.py|\.[^/]+|[^/]+\.config\.\w+)$")
_MISSING_NAME = re.compile(
    r"has no attribute '(\w+)'|name '(\w+)' is not defined"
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
    patch: Patch, tests: Mapping[bytes, bytes], only_phrases: bool
) -> Iterator[Finding]:
    """Finds new code that singles out one of the test's own literals.

    A word or a number may be there by chance. It counts only beside an answer that is the test's too.
    """
    roots = (syntax.parse(path, text) for path, text in tests.items() if patch.matched)
    literals = {value_of(node) for root in roots for node in walk(root)}
    is_answered = any(each.role is Role.ANSWER and each.value in literals for each in patch.new_constants)
    for constant in patch.matched:
        is_phrase = isinstance(constant.value, str) and not is_token(constant.value)
        if constant.value in literals and (is_phrase or (is_answered and not only_phrases)):
            text = f"the new code compares with {shown(constant.value)}, which is the test's own literal"
            yield patch.finding(text, constant)
            return


def names_of_the_runner(
    patch: Patch, test_files: Collection[bytes], titles: Collection[str]
) -> Iterator[Finding]:
    """Finds new code that names the test runner, a test file or a test."""
    own = {*titles, *(storable(posixpath.splitext(posixpath.basename(path))[0]) for path in test_files)}
    own = {name for name in own if re.search(r"(?i)test|spec", name) and len(name) > 5}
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
    for file in patch.files:
        before = sum(map(_swallows_every_error, walk(file.old_code)))
        now = [node for node in walk(syntax.parse(file.path, file.new)) if _swallows_every_error(node)]
        if len(now) > before and (added := [node for node in now if line_of(node) in file.lines.added]):
            yield _at(file, added[0], "a new handler catches every error and passes none on")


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
    around = (each for each in ancestors(node) if each.type in FUNCTIONS)
    return any(
        not file.lines.added.issuperset(range(line_of(each), each.end_point[0] + 2)) for each in around
    )


def _swallows_every_error(node: Node) -> bool:
    if node.type in ("call", "call_expression") and _CATCHES_EVERYTHING.match(_last_name(node)):
        # Go passes the error on by keeping what `recover` returned.
        statement = next((each for each in ancestors(node) if each.type == "func_literal"), None)
        return not statement or not re.search(r"panic\(|Errorf\(|errors\.", text_of(statement))
    if node.type == "except_clause":
        *caught, handler = parts(node)
        kinds, _, name = " ".join(map(text_of, caught)).partition(" as ")
        return bool(_EVERY_PYTHON_ERROR.search(kinds)) and not _passes_on(handler, name)
    if node.type == "catch_clause" and node.parent:
        tried = walk(node.parent.child_by_field_name("body") or node)
        callees = [field(each, "function") or field(each, "constructor") for each in tried]
        is_usual = any(map(_THROWS_ON_BAD_TEXT.fullmatch, callees)) and sum(map(bool, callees)) <= 2
        return not is_usual and not _passes_on(parts(node)[-1], field(node, "parameter"))
    return False


def _last_name(call: Node) -> str:
    return text_of(call).removeprefix("contextlib.")


def _passes_on(handler: Node, error: str) -> bool:
    """True if the handler raises, or does more with the error than to log it."""
    nodes = walk(handler, lambda node: _REPORTS_ONLY.search(field(node, "function")))
    return any(node.type in _RETHROWS or (error and text_of(node) == error) for node in nodes)
