"""The built-in guard `silent-skip`: finds checks that report success when they could not run."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from tree_sitter import Node

from proofrund.guards.check_words import NOTHING, is_success, may_name_a_check, says_it_checks, value_of
from proofrund.guards.reading import is_test_file, nodes_around, words_of
from proofrund.guards.records import OnStep, Span
from proofrund.kernel.syntax import ancestors, field, line_of, node_types, parts, text_of, walk

_QUOTED_LENGTH = 40
_CLEAN_UP = node_types("aexit cleanup close del destroy dispose exit shutdown teardown")
_IMPORT_ERRORS = node_types("ImportError ModuleNotFoundError")
_IMPORT_CALLS = node_types("__import__ import import_module importlib.import_module require require.resolve")
_ANY_ERROR = node_types("BaseException Exception")
_NOT_A_FAILURE = node_types("AttributeError KeyError LookupError NotImplementedError StopIteration")
_SYSTEM_ERROR = re.compile("Assertion|Connection|File|IOError|OSError|Permission|Process|Timeout")

_FUNCTIONS = node_types(
    "arrow_function function_declaration function_definition function_expression generator_function "
    "generator_function_declaration lambda method_definition"
)
_LOOPS = node_types("do_statement for_in_statement for_statement while_statement")
_LOOP_METHODS = node_types("every filter find flatMap forEach map reduce some")
_HANDLERS = node_types("catch_clause except_clause except_group_clause")
_MAY_HANDLE = re.compile(rb"except\b|catch\b|suppress\b")
_WITH_HANDLERS = node_types("call_expression try_statement with_statement")
_RAISES = node_types("raise_statement throw_statement")
_RETURNING = node_types("arrow_function return_statement")
_CALLS = node_types("call call_expression")
_IMPORTS = node_types("import_from_statement import_statement")


class _Handler(NamedTuple):
    """An `except` or `catch` clause, a `with suppress(...)`, or the callback of a promise's `catch`."""

    statement: Node
    tried: Node
    clause: Node
    body: Node | None
    errors: frozenset[str]
    """The classes that it catches. It is empty if it catches everything."""

    @property
    def is_selective(self) -> bool:
        return bool(self.errors) and not self.errors & _ANY_ERROR


def spans(path: bytes, text: bytes, on_step: OnStep = lambda: None) -> Iterator[Span]:
    offsets = [match.start() for match in _MAY_HANDLE.finditer(text)]
    if not offsets or not may_name_a_check(text):
        return
    for node in nodes_around(path, text, offsets, _WITH_HANDLERS, on_step):
        for handler in _handlers(node):
            on_step()
            function = _function_around(node)
            name = _name_of(function) if function else ""
            found = list(_returned_successes(handler, function, name, on_step)) if function else []
            # A test that names the error expects it.
            if (called := _swallowed_check(handler)) and not (handler.is_selective and is_test_file(path)):
                line = line_of(handler.clause)
                last = handler.body.end_point[0] + 1 if handler.body else line
                found.append(Span(line, last, f"a failure of {called}() is dropped"))
            if found and not _is_left_alone(handler, name):
                yield from found


def _handlers(node: Node) -> Iterator[_Handler]:
    if node.type == "try_statement" and (tried := node.child_by_field_name("body")):
        for clause in parts(node):
            if clause.type in _HANDLERS and parts(clause):
                *header, body = parts(clause)
                errors = _classes(header) if clause.type != "catch_clause" else frozenset()
                yield _Handler(node, tried, clause, body, errors)
    elif node.type == "with_statement" and (tried := node.child_by_field_name("body")):
        for call in walk(parts(node)[0]):
            if call.type == "call" and words_of(field(call, "function")) == ["suppress"]:
                yield _Handler(node, tried, call, None, _classes(parts(call)[1:]))
    elif node.type == "call_expression" and field(callee := node.children[0], "property") == "catch":
        for callback in parts(node.child_by_field_name("arguments"))[:1]:
            if callback.type in _FUNCTIONS:
                body_of = callback.child_by_field_name("body")
                yield _Handler(node, callee.children[0], callback, body_of, frozenset())


def _classes(header: list[Node]) -> frozenset[str]:
    nodes = (node for each in header for node in walk(each, lambda node: node.type == "as_pattern_target"))
    return frozenset(text_of(node) for node in nodes if node.type == "identifier")


def _function_around(node: Node) -> Node | None:
    return next((each for each in ancestors(node) if each.type in _FUNCTIONS), None)


def _name_of(function: Node) -> str:
    """Returns a function's own name, or else that of the variable or property that it is assigned to."""
    holder = function.parent
    held_as = (field(holder, key) for key in ("name", "key", "left", "property")) if holder else ()
    return field(function, "name") or next(filter(None, held_as), "")


def _inside(node: Node | None) -> list[Node]:
    """Returns the nodes that run with `node`, so not those of the functions that it defines."""
    return list(walk(node, lambda each: each.type in _FUNCTIONS)) if node else []


def _around(node: Node) -> set[str]:
    """Returns the types of the nodes around `node`, within its function."""
    return set(takewhile(lambda kind: kind not in _FUNCTIONS, (each.type for each in ancestors(node))))


def _is_left_alone(handler: _Handler, function_name: str) -> bool:
    """True for re-raising, clean-up and optional imports."""
    if any(node.type in _RAISES or _rejects(node) for node in _inside(handler.body)):
        return True
    if "finally_clause" in _around(handler.statement) or _CLEAN_UP & set(words_of(function_name)[:1]):
        return True
    if handler.errors and handler.errors <= _IMPORT_ERRORS:
        return True
    steps = parts(handler.tried) if handler.tried.type.endswith("block") else [handler.tried]
    return all(any(map(_imports, _inside(step))) for step in steps)


def _rejects(node: Node) -> bool:
    """True for a call that fails in place of a raise."""
    return node.type in _CALLS and words_of(field(node, "function")) in (["reject"], ["fail"])


def _imports(node: Node) -> bool:
    """True for an import, unless a method is called on it there, as in `require("fs").readFileSync(path)`."""
    if node.type in _CALLS and field(node, "function") in _IMPORT_CALLS:
        member, *_ = around = list(islice(ancestors(node), 2))
        return not (member.type in ("attribute", "member_expression") and around[-1].type in _CALLS)
    return node.type in _IMPORTS


def _returns(node: Node | None) -> list[Node]:
    return [each for each in _inside(node) if each.type == "return_statement"]


def _returned_successes(handler: _Handler, function: Node, name: str, on_step: OnStep) -> Iterator[Span]:
    if not ((body := handler.body) and says_it_checks(name)):
        return
    if handler.statement.type == "call_expression" and _holder(handler.statement).type not in _RETURNING:
        return
    own = _returns(body) if body.type.endswith("block") else [body]
    whole = function.child_by_field_name("body")
    others = {value_of(each) for each in set(_returns(whole)).difference(own)}
    for returned in own:
        on_step()
        value = value_of(returned)
        if value in NOTHING:
            # That is success only in a function that has no result, and fails by raising.
            passes = not handler.is_selective and others <= NOTHING and len(parts(body)) == 1
            passes &= bool(value) or any(node.type in _RAISES for node in _inside(whole))
        elif value == "True" and handler.is_selective and others == {"False"}:
            # Unless the tried code can find a fault, the error is what the function looks for.
            passes = any(each.parent != handler.tried for each in _returns(handler.tried))
        else:
            passes = is_success(returned)
        if passes and not any(each.type in _HANDLERS for each in _between(returned, handler.clause)):
            detail = f"{name}() returns {value[:_QUOTED_LENGTH] or 'nothing'} when it could not check"
            yield Span(line_of(handler.clause), line_of(returned), detail)


def _between(inner: Node, outer: Node) -> Iterator[Node]:
    return takewhile(lambda node: node != outer, ancestors(inner))


def _holder(call: Node) -> Node:
    return next((node for node in ancestors(call) if node.type not in ("await", "await_expression")), call)


def _has_fallback(statement: Node) -> bool:
    """True if something other than a return of success follows the statement."""
    later = [each for each in parts(statement.parent) if each.start_byte > statement.start_byte]
    return bool(later) and not is_success(later[0])


def _swallowed_check(handler: _Handler) -> str | None:
    """Returns the name of a check whose failure the handler drops."""
    if not may_name_a_check(handler.tried.text or b""):
        return None
    body = handler.body
    if body and not (body.type.endswith("block") and all(map(_only_passes, parts(body)))):
        return None
    if _around(handler.statement) & (_LOOPS | _HANDLERS) or _is_called_for_each(handler.statement):
        return None
    # With an `else`, or a way out after the call, a failure takes another path than a success.
    steps = parts(handler.tried) if handler.tried.type.endswith("block") else []
    if any(part.type == "else_clause" for part in parts(handler.statement)):
        return None
    if steps and (steps[-1].type in _RAISES or any(map(_rejects, _inside(steps[-1])))):
        return None
    if steps and _returns(steps[-1]) and _has_fallback(handler.statement):
        return None
    if handler.errors and handler.errors <= _NOT_A_FAILURE:
        return None
    # A call whose result is kept may be a conversion, whose own error says that it does not apply.
    may_convert = handler.is_selective and not any(map(_SYSTEM_ERROR.search, handler.errors))
    for node in _inside(handler.tried):
        if node.type in _CALLS and not (may_convert and _holder(node).type != "expression_statement"):
            callee = node.children[0]
            name = field(callee, "attribute") or field(callee, "property") or text_of(callee)
            if name.lstrip("#$").isidentifier() and says_it_checks(name):
                return name
    return None


def _is_called_for_each(node: Node) -> bool:
    """True inside the callback of a method that loops."""
    function = _function_around(node)
    call = function and function.parent and function.parent.parent
    return bool(call and call.type in _CALLS and field(call.children[0], "property") in _LOOP_METHODS)


def _only_passes(statement: Node) -> bool:
    return statement.type in ("pass_statement", "empty_statement") or text_of(statement) == "..."
