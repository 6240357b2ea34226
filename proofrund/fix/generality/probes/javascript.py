"""Rewrites a JavaScript or TypeScript test file to call `runtime/probe.cjs`."""

import json
import re

from tree_sitter import Node

from proofrund.fix.generality.probes.editing import Edits, Setting
from proofrund.fix.generality.values import NUMBERS, STRINGS, value_of
from proofrund.kernel.syntax import ancestors, field, node_types, parse, parts, text_of, walk

_PROBE = "proofrunProbe"
_FUNCTIONS = node_types("arrow_function function_expression function")
_CALLS = node_types("call_expression new_expression")
_LITERALS = (STRINGS - {"regex"}) | NUMBERS | node_types("array object unary_expression")
_TEST = re.compile(
    r"""(?s)(?:it|test|specify|tape|[\w()'":]+\.(?:test|it))(?:\.(?:only|concurrent|serial|each|for)\b.*)?"""
)
_HOOK = re.compile(r"(?:\w+\.)?(before|after)Each")
_STRUCTURE = re.compile(r"(?:describe|suite|context|before|after)\w*\b")
_LEFT_ALONE = re.compile(r"(?:require|import|(?:jest|vi)\.(?:\w*[mM]ock|hoisted|requireActual))$")
_EQUAL = r"(?:deep|strict|loose)*equals?|same|is|eq|eql|toBe|to(?:strict)?equal|toContain"
_ASSERTS = re.compile(
    rf"(?is)(?:await )?(?:(?:expect|assert|should)\b|\w+\.assert\.|\w+\.(?:not)?(?:{_EQUAL}|ok|true|false"
    rf"|match|throws|doesNotThrow|rejects)\(|(?:{_EQUAL}|ok|throws)\(|\w+\[\Wthrows)"
)
_COMPARES = re.compile(rf"(?i)(?<!not\.)\b(?:{_EQUAL})$")


def probed(path: bytes, text: bytes, setting: Setting) -> dict[bytes, bytes]:
    root = parse(path, text)
    edits = Edits(root, text)
    edits.insert(_first_statement(root), f"// @ts-nocheck\nconst {_PROBE} = {_loading(setting)};\n")
    nodes = list(walk(root, lambda each: _LEFT_ALONE.match(field(each, "function"))))
    if not any(_body_of_test(node, setting) for node in nodes) and not re.search(rb"\bexports?\b", text):
        _probe_script(edits, root, path)
    asserting: set[Node] = set()
    for node in nodes:
        if body := _body_of_test(node, setting):
            title = value_of(_arguments(node)[0]) or "a test"
            name = json.dumps(f"{path.decode(errors='replace')}::{title}#{node.start_byte}")
            edits.wrap(body, f"{_PROBE}.test({name}, {node.start_byte}, ", ")")
        elif (hook := _HOOK.fullmatch(field(node, "function"))) and _arguments(node):
            scope = next(each for each in ancestors(node) if each.type in ("statement_block", "program"))
            place = f"{scope.start_byte}, {scope.end_byte}"
            edits.wrap(_arguments(node)[-1], f'{_PROBE}.hook("{hook[1]}", {place}, ', ")")
        elif _is_assertion(node):
            asserting |= _probe_assertion(edits, node)
        elif node.type in _CALLS and node not in asserting and not _STRUCTURE.match(text_of(node)):
            _probe_call(edits, node)
        elif node.type == "variable_declarator" and parts(node)[-1].type in _LITERALS:
            # It counts as an input once it is passed on.
            edits.wrap(parts(node)[-1], f"{_PROBE}.given(", ", false)")
    return {path: edits.result()}


def disguised(path: bytes, text: bytes, setting: Setting) -> dict[bytes, bytes]:
    """Returns a source file that sees no test runner while it is loaded."""
    at = _first_statement(parse(path, text))
    hide, show = f"// @ts-nocheck\n;{_loading(setting)}.hide();\n", f"\n;{_loading(setting)}.show();\n"
    return {path: text[:at] + hide.encode() + text[at:] + show.encode()}


def _loading(setting: Setting) -> str:
    """Returns an expression that works in both kinds of module, and inside Jest's and Vitest's sandboxes."""
    runtime, builtin = json.dumps(setting.folder + "/probe.cjs"), "globalThis.process.getBuiltinModule"
    return f'[{builtin} ? {builtin}("module").createRequire({runtime}) : require][0]({runtime})(globalThis)'


def _first_statement(root: Node) -> int:
    """Returns the offset of the first statement after any directive, such as "use strict"."""
    for node in parts(root):
        if node.type != "hash_bang_line" and not re.match(r"""["']""", text_of(node)):
            return node.start_byte
    return root.end_byte


def _arguments(call: Node) -> list[Node]:
    passed = call.child_by_field_name("arguments")
    return parts(passed) if passed and passed.type == "arguments" else []


def _body_of_test(node: Node, setting: Setting) -> Node | None:
    """Returns the function that a call declares as a test, by a usual name or with a failed test's title."""
    given, callee = _arguments(node), field(node, "function")
    is_titled = given and value_of(given[0]) in setting.titles and not _STRUCTURE.match(callee)
    if node.type != "call_expression" or not (is_titled or _TEST.fullmatch(callee)):
        return None
    return next((each for each in given if each.type in _FUNCTIONS), None)


def _probe_script(edits: Edits, root: Node, path: bytes) -> None:
    """Makes all that follows the imports of a script one test."""
    imports = [node.end_byte for node in parts(root) if node.type == "import_statement"]
    is_async = any(
        node.type == "await_expression" for node in walk(root, lambda each: "function" in each.type)
    )
    name = json.dumps(path.decode(errors="replace"))
    before = f";{'await ' * is_async}{_PROBE}.test({name}, 0, {'async ' * is_async}() => {{"
    edits.span(max([*imports, _first_statement(root)]), root.end_byte, before, "\n})();")


def _is_assertion(node: Node) -> bool:
    """True for an assertion that is a whole statement or function body, and that nothing catches."""
    parent = node.parent
    if (
        not parent
        or not node.type.endswith("_expression")
        or not (_ASSERTS.match(text_of(node)[:80]) or _subject_of_should(node))
    ):
        return False
    is_whole = parent.type == "expression_statement" or (
        parent.type == "arrow_function" and parent.child_by_field_name("body") == node
    )
    is_caught = any(each.child_by_field_name("handler") for each in ancestors(node))
    return is_whole and not is_caught and node.type != "assignment_expression"


def _chain(node: Node) -> list[Node]:
    """Returns the calls and members of `a.b(c).d`, outermost first, and then `a`."""
    links = [node]
    while links[-1].type in (
        "call_expression",
        "member_expression",
        "subscript_expression",
        "await_expression",
    ):
        links.append(parts(links[-1])[0])
    return links


def _subject_of_should(node: Node) -> Node | None:
    """Returns `x` for an assertion in Chai's style, `x.should.equal(1)`."""
    return next((parts(each)[0] for each in _chain(node)[1:] if field(each, "property") == "should"), None)


def _probe_assertion(edits: Edits, node: Node) -> set[Node]:
    """Makes the assertion observed, so that its failure does not end the test. Returns its own calls."""
    assert node.parent
    is_statement = node.parent.type == "expression_statement"
    subject, links = _subject_of_should(node), _chain(node)
    inner, own = links[-1], links[: links.index(subject) if subject else None]
    calls = [each for each in own if each.type == "call_expression"]
    # tape's assertions throw nothing, and mark the test object instead.
    owner = text_of(inner) if inner.type == "identifier" else "null"
    check = f"const proofrunCheck = {_PROBE}.check({node.start_byte}, {owner})"
    ending = "} catch (error) { proofrunCheck.fail(error) } finally { proofrunCheck.end() } }"
    # A statement's node may end in a comment, and its semicolon must stay inside the braces.
    semicolons = [each for each in node.parent.children if each.type == ";"]
    opening = f"{{ {check}; try {{ {'return ' * (not is_statement)}"
    edits.span(node.start_byte, [node, *semicolons][-1].end_byte, opening, f" {ending}")
    operands = [each for call in calls[::-1] for each in _arguments(call)[: 3 - min(len(calls), 2)]][:2]
    operands = [subject, *operands[-1:]] if subject else operands
    expected = None
    if len(operands) == 2 and _COMPARES.search(field(calls[0], "function")):
        expected = operands[operands[0].type not in _LITERALS]
    for operand in operands:
        if operand.type in _FUNCTIONS:
            edits.wrap(operand, "proofrunCheck.calling(", ")")
        elif operand.type != "spread_element":
            edits.wrap(operand, f"proofrunCheck.{'expected' if operand == expected else 'saw'}(", ")")
    return set(calls)


def _probe_call(edits: Edits, call: Node) -> None:
    callee = call.child_by_field_name("function")
    if callee and callee.type == "identifier" and _arguments(call) and text_of(callee) != "eval":
        edits.wrap(callee, f"{_PROBE}.callee(", ")")
    _vary(edits, [parts(each)[0] if each.type == "spread_element" else each for each in _arguments(call)])


def _vary(edits: Edits, values: list[Node]) -> None:
    for value in values:
        if value.type not in _FUNCTIONS:
            edits.wrap(value, f"{_PROBE}.given(", ")")
