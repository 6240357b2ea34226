"""Rewrites a Rust file, so that each failing test holds one copy of its body for each trial."""

import re
from importlib.resources import files

from tree_sitter import Node

from proofrund.fix.generality.observations import Kind, Trial
from proofrund.fix.generality.probes.copied_tests import (
    inputs_as_json,
    quoted,
    respell,
    substitute,
    trials_of,
)
from proofrund.fix.generality.probes.editing import Edits, Setting
from proofrund.fix.generality.values import value_of
from proofrund.kernel.syntax import field, parse, parts, text_of, walk

_OPERANDS = {"assert": 1, "assert_eq": 2, "assert_ne": 2}
_TAKES_A_FORMAT = re.compile(r"(?:format|e?print(?:ln)?|write(?:ln)?|panic|unreachable|include\w+|env)$")


def probed(path: bytes, text: bytes, setting: Setting) -> dict[bytes, bytes]:
    root = parse(path, text)
    edits = Edits(root, text)
    runtime = files("proofrund.fix.generality").joinpath("runtime/probe.rs").read_text()
    runtime = runtime.replace("OBSERVATIONS", quoted(setting.folder + "/observations"))
    for function in (node for node in walk(root) if node.type == "function_item"):
        name, body = field(function, "name"), parts(function)[-1]
        if name in setting.titles and text_of(function).startswith("fn") and _is_a_test(function):
            trials = trials_of(name, setting.plan)
            copies = "".join(_copy(function, number, trial, text) for number, trial in trials)
            edits.insert(
                function.start_byte, "#[allow(warnings, overflowing_literals, unconditional_panic)] "
            )
            end = "Ok(())" if field(function, "return_type") else ""
            edits.replace(body.start_byte, body.end_byte, f"{{\n{runtime}{copies}{end}}}")
    return {path: edits.result()}


def _is_a_test(function: Node) -> bool:
    above = function.prev_named_sibling
    return bool(above and above.type == "attribute_item") and field(function, "parameters") == "()"


def _copy(function: Node, number: int, trial: Trial, text: bytes) -> str:
    body = parts(function)[-1]
    edits = Edits(body, text)
    inputs = []
    for node in walk(body, lambda each: each.parent and each.parent.type == "macro_invocation"):
        if node.type == "macro_invocation" and (count := _OPERANDS.get(field(node, "macro"))):
            inputs += _probe_assertion(edits, node, count, node.start_byte - body.start_byte, trial)
        elif node.type == "macro_invocation" and not _TAKES_A_FORMAT.match(field(node, "macro")):
            inputs += _literals(parts(node)[-1])
        elif value_of(node) is not None:
            inputs += _literals(node)
    substitute(edits, inputs, trial)
    returned = field(function, "return_type") or "()"
    closure = f"|| -> {returned} {edits.result().decode(errors='replace')}"
    name = quoted(field(function, "name"))
    return f"proofrun_probe::trial({name}, {number}, {inputs_as_json(inputs)}, {closure});\n"


def _literals(*nodes: Node) -> list[Node]:
    """Returns the literals that can change without breaking the build: no tuple index, length or format."""
    return [
        each
        for node in nodes
        for each in walk(node)
        if value_of(each) is not None
        and text_of(each.prev_sibling) not in (".", ";")
        and not (isinstance(value_of(each), str) and re.search(r"\{[\w:?#.]*\}", text_of(each)))
    ]


def _probe_assertion(edits: Edits, macro: Node, count: int, site: int, trial: Trial) -> list[Node]:
    """Replaces the macro by one that reports its operands and goes on. Returns the first one's literals."""
    tokens = parts(macro)[-1].children
    operands: list[list[Node]] = [[]]
    for token in tokens[1:-1]:
        if token.type == ",":
            operands.append([])
        else:
            operands[-1].append(token)
    operands = operands[:count]
    literals = [_literals(*operand) for operand in operands]
    is_wronged = trial.kind is Kind.WRONG and field(macro, "macro") == "assert_eq" and bool(literals[-1])
    for literal in literals[-1] if is_wronged else ():
        old = value_of(literal) or 0
        respell(edits, literal, old + "wrong" if isinstance(old, str) else old - 1 if old >= 2 else old + 3)
    opening = f"proofrun_{field(macro, 'macro')}!({site}, {str(is_wronged).lower()}, "
    edits.replace(macro.start_byte, tokens[0].end_byte, opening)
    edits.replace(operands[-1][-1].end_byte, macro.end_byte, ")")
    return literals[0]
