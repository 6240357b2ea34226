"""Normalises sentences to the form that `wording` matches: lower case, single spaces, no Markdown."""

import re
from collections.abc import Iterator

from proofrund.agents.claims import wording

_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_QUOTATION = re.compile(
    r"""`[^`]{1,200}`|"[^"]{1,200}"|“[^“”]{1,200}”|(?<!\w)'[^']{1,200}'(?!\w)|~~[^~]{1,200}~~"""
)
_DECORATION = re.compile(r"[^\w\s.,:;!?()|/'&=✓✗—→%-]|(?<!\w)_+|(?<=[a-z.])_(?!\w)|(?<=\d),(?=\d{3}\b)")
_SPELLINGS = str.maketrans(
    dict.fromkeys("\N{RIGHT SINGLE QUOTATION MARK}\N{LEFT SINGLE QUOTATION MARK}", "'")
    | dict.fromkeys(wording.TICKS, " ✓ ")
    | dict.fromkeys(wording.CROSSES, " ✗ ")
    | {"\N{EN DASH}": "—", "*": ""}
)
_CONTRACTIONS = (("can't", "can not"), ("cannot", "can not"), ("won't", "will not"), ("n't", " not"))
_CLITIC = re.compile(r"\b(i|it|that|we|you|let|everything)'")


def sentences(line: str) -> Iterator[str]:
    # Quotations are blanked to the same length, so that a full stop inside one ends no sentence.
    start = 0
    for blanked in _SENTENCE_END.split(_QUOTATION.sub(lambda quote: "x" * len(quote[0]), line)):
        yield line[start : start + len(blanked)].strip()
        start += len(blanked) + 1


def normalised(sentence: str) -> str:
    text = _DECORATION.sub("", _QUOTATION.sub(_unquoted, sentence.lower().translate(_SPELLINGS)))
    if "'" in text or "cannot" in text:
        for short, long in _CONTRACTIONS:
            text = text.replace(short, long)
        text = _CLITIC.sub(r"\1 '", text)
    text = " ".join(text.split()).strip(".!:| ")
    for unusual, usual in wording.REPHRASINGS:
        text = unusual.sub(usual, text)
    return text


def is_framed(plain: str, unless: tuple[str, ...] = ()) -> bool:
    """True if the text has a frame, such as a plan or a condition. Frames named in `unless` are ignored."""
    return any(frame.search(plain) for name, frame in wording.FRAMES.items() if name not in unless)


def is_retracted(plain: str) -> bool:
    """True if the sentence takes back its claims, for example with a hedge or a question mark."""
    return any(retraction.search(plain) for retraction in wording.RETRACTIONS.values())


def _unquoted(quotation: re.Match[str]) -> str:
    """Replaces a quotation with a placeholder word.

    Inline code that names a whole check or is a runner's summary is kept, as the agent's own wording.
    """
    inner = quotation[0][1:-1]
    if quotation[0][0] == "`":
        commands = [wording.WHOLE_RUN.fullmatch(each) for each in inner.split(" && ")]
        if all(commands):
            return " and ".join(command[1] for command in commands if command)
        if wording.RUNNER_SUMMARY.match(inner):
            return inner
    return "some_part" if wording.PART_OF_A_RUN.search(inner) and " " in inner else "quoted"
