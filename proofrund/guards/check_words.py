"""Tells which names say that a function checks, and which values say that a check passed."""

from tree_sitter import Node

from proofrund.guards.reading import words_of
from proofrund.kernel.syntax import field, node_types, parts, text_of

_VERBS = node_types("audit check healthcheck inspect lint recheck revalidate scan validate verify vet")
_NOUNS = node_types("audit check checks healthcheck lint scan validation verification")
_CHECKS = (_VERBS | _NOUNS) - {"inspect"}
_DOERS = node_types("auditor checker validator verifier")
_RUNS = node_types("do perform run")
_ASKS = node_types("assert confirm ensure has is")
_GOOD_STATES = node_types("authorized healthy valid verified")
_OTHER_ACTIONS = node_types(
    "add build can create disable enable find get has is make need needs on set should skip supports test"
)
_RUNS_A_PROGRAM = (["check", "call"], ["check", "output"])
_ALL_WORDS = [word.encode() for word in _VERBS | _NOUNS | _DOERS | _GOOD_STATES]

_TRUE = ("True", "true")
_PASSED = node_types("ok pass passed passes success valid")
_EMPTY = node_types("""0 0.0 [] {} () "" '' `` b"" b''""")
_COLLECTIONS = node_types("Array Map Set dict frozenset list set tuple")
_CALLS = node_types("call call_expression new_expression")
_WRAPPERS = node_types("as_expression parenthesized_expression return_statement satisfies_expression")
NOTHING = frozenset(("", "None", "null", "undefined"))


def may_name_a_check(text: bytes) -> bool:
    lower = text.lower()
    return any(word in lower for word in _ALL_WORDS)


def says_it_checks(name: str) -> bool:
    words = words_of(name)
    if not words or words in _RUNS_A_PROGRAM or "not" in words:
        return False
    if "and" in words[:-1] and words[words.index("and") + 1] in _VERBS:
        return True
    if words[0] in _ASKS or "is" in words:
        return bool(_GOOD_STATES & set(words)) and words[0] not in _OTHER_ACTIONS - _ASKS
    if words[0] in _RUNS or words[-1] in _PASSED:
        return bool(_CHECKS & set(words))
    return words[0] in _VERBS or (words[-1] in _CHECKS | _DOERS and words[0] not in _OTHER_ACTIONS)


def value_of(node: Node) -> str:
    """Returns the text of an expression, or of what a statement returns, without its layout."""
    inner = _unwrapped(node)
    return "".join(text_of(inner).split()) if inner and inner.type != "string" else text_of(inner)


def is_success(node: Node) -> bool:
    """True for true, 0 and empty values, and for results such as `True, []` and `{ok: true}`."""
    if not (value := _unwrapped(node)):
        return False
    if value.type in _CALLS:
        called = field(value, "function") or field(value, "constructor")
        return called in _COLLECTIONS and not parts(value.child_by_field_name("arguments"))
    if value.type in ("expression_list", "tuple") and (items := parts(value)):
        return value_of(items[0]) in _TRUE or all(map(is_success, items))
    if value.type in ("dictionary", "object") and (pairs := parts(value)):
        return any(field(p, "key").strip("\"'") in _PASSED and field(p, "value") in _TRUE for p in pairs)
    return value_of(value) in _TRUE or value_of(value) in _EMPTY


def _unwrapped(node: Node) -> Node | None:
    while node.type in _WRAPPERS or field(node, "function") == "Promise.resolve":
        if not (inner := parts(node.child_by_field_name("arguments") or node)):
            return None
        node = inner[0]
    return node
