"""Converts a command's output to HTML. Colours become CSS classes, and everything else is plain text."""

import re

from markupsafe import Markup, escape

from proofrund.kernel.text import storable

_SEQUENCE = re.compile(
    r"\x1b(?:\[([0-9;]{0,64})m|\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\)|[ -/]*[0-~])"
)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_COLOURS = {31: "red", 32: "green", 33: "yellow", 34: "blue", 35: "magenta", 36: "cyan"}
_COLOURS |= {code + 60: name for code, name in _COLOURS.items()}
_WEIGHTS = {1: "bold", 2: "dim", 22: "", 0: ""}


def visible(text: str) -> str:
    """Replaces control characters, and characters that reorder text, with their escape codes."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], storable(text))


def as_markup(output: bytes) -> Markup:
    # A progress bar redraws its line. Keep only the last version, as a terminal would.
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in storable(output).split("\n"))
    pieces = _SEQUENCE.split("\n".join(lines))
    colour = weight = ""
    marked = []
    for codes, text in zip([None, *pieces[1::2]], pieces[::2], strict=True):
        if codes is not None:
            colour, weight = _restyled(colour, weight, codes)
        shown, classes = escape(visible(text)), f"{colour} {weight}".strip()
        marked.append(
            Markup('<span class="{}">{}</span>').format(classes, shown) if classes and text else shown
        )
    return Markup().join(marked)


def _restyled(colour: str, weight: str, codes: str) -> tuple[str, str]:
    numbers = (int(code or 0) for code in codes.split(";"))
    for number in numbers:
        if number in (38, 48, 58):  # a palette index or an RGB triple follows, which is not shown
            for _ in range(3 if next(numbers, 0) == 2 else 1):
                next(numbers, 0)
        if number == 0 or 30 <= number <= 39 or 90 <= number <= 97:
            colour = _COLOURS.get(number, "")
        weight = _WEIGHTS.get(number, weight)
    return colour, weight
