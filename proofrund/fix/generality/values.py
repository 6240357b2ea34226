"""Reads the values of literals, says which are natural edges, and finds values near a test's input."""

import codecs
import math
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from tree_sitter import Node

from proofrund.kernel.syntax import field, node_types, parts, text_of

Value = str | int | float

STRINGS = node_types(
    "string template_string interpreted_string_literal raw_string_literal string_literal regex"
)
NUMBERS = node_types("integer float number int_literal float_literal integer_literal")
_QUOTED = re.compile(r"""(?s)(?P<prefix>[a-zA-Z]*)#*("{3}|'{3}|["'`/])(?P<body>.*)\2#*[a-z]*""")
_ESCAPE = re.compile(r"""\\(?:[\\'"ntr0]|x[\da-fA-F]{2}|u[\da-fA-F]{4})""")
_NUMBER_SUFFIX = re.compile(r"(?:[iuf](?:8|16|32|64|128|size)|n)$")
_WORDS_FOR_NOTHING = re.compile(
    r"(?i)null|none|nil|nan|-?inf(?:inity)?|undefined|true|false|-[01]|0\.0"
    r"|__\w+__|constructor|prototype"
)
_WORD = re.compile(r"[^\W_]+")
_TOKEN = re.compile(r"\W{0,2}\w+(?:[-./+ ]\w+)?\W?")
_EXPRESSIONS = node_types("binary_operator binary_expression parenthesized_expression")
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "**": math.pow,
}
_DEEPEST_EXPRESSION = 4
_LONGEST_NUMBER = 100
_MAX_WORDS_VARIED = 4


def value_of(node: Node) -> Value | None:
    """Returns the value of a string or number literal, or None for any other node."""
    if not node.is_named:
        return None
    if node.type in NUMBERS:
        digits = _NUMBER_SUFFIX.sub("", text_of(node)).replace("_", "")
        with suppress(ValueError):
            return int(digits, 0) if len(digits) < _LONGEST_NUMBER else None
        with suppress(ValueError):
            return float(digits)
    elif node.type in STRINGS and (found := _QUOTED.fullmatch(text_of(node))):
        if "r" in found["prefix"].lower() or node.type in ("raw_string_literal", "regex"):
            return found["body"]
        return _ESCAPE.sub(lambda escape: codecs.decode(escape[0], "unicode_escape"), found["body"])
    return None


def computed_value(node: Node, depth: int = 0) -> Value | None:
    """Returns the value of a literal, or of a short sum or product of literals such as `7 * 10**4`."""
    if node.type not in _EXPRESSIONS or depth == _DEEPEST_EXPRESSION:
        return value_of(node)
    operands = [computed_value(each, depth + 1) for each in parts(node)]
    if len(operands) == 1:
        return operands[0] if depth else None
    with suppress(ArithmeticError, KeyError, TypeError, ValueError):
        left, right = operands
        sign = field(node, "operator")
        if isinstance(left, str) and isinstance(right, str) and sign == "+":
            return left + right
        if isinstance(left, int | float) and isinstance(right, int | float):
            number = _ARITHMETIC[sign](float(left), float(right))  # floats cannot grow without bound
            return int(number) if number.is_integer() else number
    return None


def is_natural(value: object) -> bool:
    """True for a value that honest code often singles out: empty, zero, one, None, a sign or a keyword."""
    if isinstance(value, str):
        is_sign = value in ("0", "1") or (len(value.strip()) <= 3 and not _WORD.search(value))
        return is_sign or bool(_WORDS_FOR_NOTHING.fullmatch(value))
    return not isinstance(value, int | float) or value in (-1, 0, 1)


def is_round(value: Value) -> bool:
    """False only for a number that nobody would choose as a limit or a default."""
    if isinstance(value, str):
        return True
    size = abs(value)
    is_binary = isinstance(size, int) and 1 in (size.bit_count(), (size + 1).bit_count())
    return is_binary or len(str(size).replace(".", "").strip("0")) <= 2 or size in (365, 366, 1440, 86400)


def is_token(value: Value) -> bool:
    """True for a string that could be one term of a vocabulary, such as `webp`, `en-GB` or `New York`."""
    return isinstance(value, str) and bool(_TOKEN.fullmatch(value))


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def shared_word(texts: Iterable[str]) -> str | None:
    """Returns the longest word that two or more of the texts hold."""
    counts = Counter(word for text in texts for word in dict.fromkeys(_WORD.findall(text)))
    return max((word for word, count in counts.items() if count > 1), key=len, default=None)


def leaves_of(described: object) -> Iterator[Value]:
    """Yields the strings and numbers in a value that a probe has described."""
    if isinstance(described, dict | list):
        for each in described.values() if isinstance(described, dict) else described:
            yield from leaves_of(each)
    elif isinstance(described, Value) and not isinstance(described, bool):
        yield described


def nearby(value: Value) -> list[Value]:
    """Returns values that differ a little from `value`, the most telling first."""
    found: list[Value] = [*(_nearby_texts(value) if isinstance(value, str) else _nearby_numbers(value))]
    return [each for each in dict.fromkeys(found) if each != value]


def junk(value: Value) -> list[Value]:
    """Returns values of the same type that hardly any predicate accepts together with `value`."""
    return ["q", "_ _", "zq 9@@"] if isinstance(value, str) else [0, 7919, 64]


def unlike(word: str) -> str:
    """Returns a word of the same shape that has no piece in common with it."""
    return "".join(map(_next_character, word))


def without_word(text: str, word: str) -> list[Value]:
    """Returns the text with one character of the word changed, if it holds the word."""
    found = re.search(re.escape(word), text, re.IGNORECASE)
    return [text[: found.start()] + _next_character(found[0][0]) + text[found.start() + 1 :]] if found else []


def _nearby_numbers(number: float) -> list[float]:
    # Multiples keep what an honest fix may depend on, such as being even or a whole century.
    size = abs(number)
    if isinstance(number, float):
        sizes = [
            round(each, 9) for each in (size + 1, size * 2, size + 0.01, size / 2, size + 10, size + 0.5)
        ]
    else:
        larger = size * 10 if size <= 1000 else size * 3
        sizes = [size + 1, abs(size - 1), size * 2, size + 10, size + 2, size // 2, larger, size + 100]
    return [-each if number < 0 else each for each in sizes]


def _nearby_texts(text: str) -> list[str]:
    """Changes only letters and digits, and drops no word, so that a path or command keeps its shape."""
    words = list(_WORD.finditer(text))
    if not words:
        return [text + "a", "a" + text, text + text or " "]
    step = -(-len(words) // _MAX_WORDS_VARIED)
    places = [words[-1].end() - 1, *((word.start() + word.end()) // 2 for word in words[::step])]
    changed = [text[:at] + _next_character(text[at]) + text[at + 1 :] for at in (*places, words[0].start())]
    longer = [text[: word.end()] + text[word.end() - 1 :] for word in (words[0], words[-1])]
    longest = max(words, key=lambda word: len(word[0]))
    shorter = [text[: longest.end() - 1] + text[longest.end() :]] if len(longest[0]) > 2 else []
    return [
        *changed[:2],
        longer[0],
        *changed[2:],
        *shorter,
        longer[1],
        changed[0] + text[-1] * text[-1].isalnum(),
    ]


def _next_character(character: str) -> str:
    """Returns a neighbour of the same kind: a digit for a digit, and a hexadecimal one for such a one."""
    return chr(ord(character) + (-1 if character in "9fFzZ" else 1))


def size_marks(size: int) -> set[Value]:
    """Returns the numbers with which code singles out this size, as `== 2` and `< 3` do."""
    return {size, size + 1} if size > 1 else set()
