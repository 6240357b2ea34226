"""Rewrites a Go test file, so that each failing test holds one copy of its body for each trial."""

import posixpath
import re
from collections.abc import Collection, Iterator
from importlib.resources import files
from itertools import islice

from tree_sitter import Node

from proofrund.fix.generality.observations import END, Observation, Trial
from proofrund.fix.generality.probes.copied_tests import (
    inputs_as_json,
    quoted,
    replacement,
    substitute,
    trials_of,
)
from proofrund.fix.generality.probes.editing import Edits, Setting
from proofrund.fix.generality.values import value_of
from proofrund.kernel.syntax import ancestors, field, node_types, parse, parts, text_of, walk

_BYTES_BUILT_A_SECOND = 100_000
_FAILS = re.compile(r"\w+\.(?:Error|Fatal|Fail)\w*\(")
_NO_INPUT = re.compile(r"(?:t|tb|b)\.\w+$")
_TYPES = node_types("array_type struct_type index_expression slice_expression")


def probed(path: bytes, text: bytes, setting: Setting) -> dict[bytes, bytes]:
    root = parse(path, text)
    edits = Edits(root, text)
    for function in (node for node in parts(root) if node.type == "function_declaration"):
        name, body = field(function, "name"), parts(function)[-1]
        if name in setting.titles:
            trials = trials_of(name, setting.plan)
            copies = "".join(_copy(function, number, trial, text) for number, trial in trials)
            edits.replace(body.start_byte, body.end_byte, f"{{\n{copies}}}")
        elif not name.startswith(("Test", "Benchmark", "Fuzz", "Example")):
            _observe(edits, body)
    if not (package := next((node for node in parts(root) if node.type == "package_clause"), None)):
        return {}
    runtime = files("proofrund.fix.generality").joinpath("runtime/probe.go.txt").read_text()
    runtime = runtime.replace("package PACKAGE", text_of(package)).replace(
        "MILLISECONDS", str(round(setting.seconds * 1000))
    )
    runtime = runtime.replace("OBSERVATIONS", quoted(setting.folder + "/observations"))
    own_name = b"proofrun_%b_test.go" % text_of(parts(package)[0]).encode()
    return {path: edits.result(), posixpath.join(posixpath.dirname(path), own_name): runtime.encode()}


def survey(path: bytes, text: bytes, titles: Collection[str]) -> Iterator[Observation]:
    """Yields each failing test's inputs. Reading them saves a build, which takes far longer than a run."""
    for function in parts(parse(path, text)):
        if (name := field(function, "name")) in titles:
            pieces = _pieces(function)
            inputs = [value_of(each) for piece in pieces for each in _literals(piece)]
            size = sum(piece.end_byte - piece.start_byte for piece in pieces)
            yield Observation(name, 0, END, "failed", given=inputs, seconds=size / _BYTES_BUILT_A_SECOND)


def _pieces(test: Node) -> list[Node]:
    """Returns the tables that a test uses, and its body."""
    body = parts(test)[-1]
    return [*(node for node in parts(test.parent) if _is_used(node, body)), body]


def _literals(node: Node) -> list[Node]:
    found = (each for each in walk(node, _holds_no_input) if value_of(each) is not None)
    return [each for each in found if not _is_expected(each)]


def _is_expected(literal: Node) -> bool:
    """True for a literal that is compared with, is named as wanted, or ends a row of a table of cases."""
    around = list(islice(ancestors(literal), 5))
    around = around[1:] if around[0].type == "unary_expression" else around
    is_in_a_row = [each.type for each in around[1:4]] == ["literal_value", "literal_element", "literal_value"]
    if is_in_a_row and parts(around[1])[-1] == around[0] != parts(around[1])[0]:
        return True
    return field(around[0], "operator") in ("==", "!=") or bool(
        re.match(r"(?i)want|expect", text_of(around[1]))
    )


def _is_used(table: Node, body: Node) -> bool:
    """True for a package's table of cases that the test loops over. The copies get their own."""
    names = re.findall(r"\Avar (\w+) = (?:\[|map\[)", text_of(table))
    return any(re.search(rf"range {name}\b", text_of(body)) for name in names)


def _copy(test: Node, number: int, trial: Trial, text: bytes) -> str:
    name, pieces, inputs = field(test, "name"), [], []
    for node in _pieces(test):
        edits = Edits(node, text)
        _observe(edits, node)
        literals = _literals(node)
        # Equal keys in a map, or equal cases of a switch, would break the build.
        keys = [each for each in literals if _is_a_key(each)]
        if not {replacement(each, trial) for each in keys}.isdisjoint(map(value_of, keys)):
            return ""
        substitute(edits, literals, trial)
        pieces.append(edits.result().decode(errors="replace"))
        inputs += literals
    code = "\n".join(pieces)
    sizes = [len(parts(each)) for each in walk(parts(test)[-1]) if each.type == "literal_value"]
    return (
        f"proofrunTrial({quoted(name)}, {number}, {inputs_as_json(inputs, sizes)}, func() {{\n{code}\n}})\n"
    )


def _is_a_key(literal: Node) -> bool:
    return text_of(literal.next_sibling or (literal.parent and literal.parent.next_sibling)) == ":"


def _holds_no_input(node: Node) -> bool:
    callee = field(node, "function")
    return node.type in _TYPES or bool(_NO_INPUT.match(callee) and not callee.endswith(".Run"))


def _observe(edits: Edits, body: Node) -> None:
    for node in walk(body):
        site = node.start_byte
        condition = node.child_by_field_name("condition") if node.type == "if_statement" else None
        if condition and _FAILS.match(field(node, "consequence").lstrip("{ \t\r\n")):
            # The branch is never taken, so that the test goes on after a failure.
            edits.wrap(condition, f"proofrunCheck({site}, func() bool {{ ", " })")
            _observe_operand(edits, condition)
        elif node.type == "expression_statement" and text_of(node).startswith("assert."):
            edits.wrap(node, f"proofrunCheck({site}, func() bool {{ return !", " })")
            _pass_through(edits, parts(parts(node)[0].child_by_field_name("arguments"))[1:3], node)
        elif node.type == "expression_statement" and text_of(node).endswith(".Parallel()"):
            edits.replace(node.start_byte, node.end_byte, "")
        elif node.type == "func_literal" and "testing.T" in field(node, "parameters"):
            edits.insert(parts(node)[-1].start_byte + 1, "defer proofrunRecover();")


def _observe_operand(edits: Edits, condition: Node) -> None:
    """Reports the first operand of a comparison, which is evaluated once, into a variable of its own type."""
    inner = parts(condition)[0] if field(condition, "operator") == "!" else condition
    if field(inner, "function").endswith("Equal"):
        operands = parts(inner.child_by_field_name("arguments"))
    else:
        operands = parts(inner) if field(inner, "operator") in ("==", "!=") else [inner]
    actual = [
        each
        for each in operands
        if value_of(each) is None and not re.search("(?i)want|expect|^nil$", text_of(each))
    ]
    if not actual:
        edits.insert(condition.start_byte, "return ")
        return
    before = (condition.text or b"")[: actual[0].start_byte - condition.start_byte].decode(errors="replace")
    edits.replace(condition.start_byte, actual[0].start_byte, "proofrunActual := ")
    edits.wrap(actual[0], "", f"; proofrunSaw(proofrunActual); return {before}proofrunActual")


def _pass_through(edits: Edits, operands: list[Node], statement: Node) -> None:
    """Reports the operands of one of testify's comparisons, which take any type."""
    if re.match(r"assert\.(?:Not)?(?:Equal|Contains)\(", text_of(statement)):
        for operand in operands:
            edits.wrap(operand, "proofrunSaw(", ")")
