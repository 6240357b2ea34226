"""Splits a normalised sentence into clauses, keeping lists and labels with what is said about them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from proofrund.agents.claims import wording

_LONGEST = 300
_BREAK = re.compile(r"; |,? \b(?:but|however|though|although)\b,? ?")
_END = re.compile(r"(,? and |,? so | ?[,:()|—→] ?| - )")
_JOINING = ("and", ",", "so")
_AFTER_A_LABEL = (":", "|")


class Clause(NamedTuple):
    text: str
    stands_alone: bool
    """False if an earlier clause narrows this one, as for "3 passed" in "parser tests: 3 passed"."""


def statements(plain: str) -> Iterator[Iterator[Clause]]:
    """Splits at each "but" or semicolon, and returns the clauses of each part. Parts are independent."""
    return map(_clauses, _BREAK.split(plain))


def _clauses(statement: str) -> Iterator[Clause]:
    carried = some_tests = ""
    stands_alone, in_a_list, is_labelled = True, False, False
    for piece, mark in _pieces(statement):
        if mark in ("and", ",") and wording.LIST_ITEM.fullmatch(piece) and len(carried) < _LONGEST:
            if piece == "fixed":
                yield Clause(piece, stands_alone)
            carried += f"{piece} & "
            continue
        label = piece.removeprefix("✓ ")
        if mark and mark not in _JOINING and wording.CHECK_LABEL.fullmatch(label):
            carried = f"{label} "
            continue

        text = (carried + piece)[:_LONGEST]
        # A lone word in a list is no claim: "the states are pending, running, done".
        is_listed = in_a_list and " " not in text
        # A label narrows "done" or "3 passed", but not a clause that names its own check.
        is_own = stands_alone and not (is_labelled and not wording.NAMES_THE_WHOLE.match(text))
        yield Clause(text, is_own and not is_listed and not _refers_back(text, some_tests))
        if carried:
            yield Clause(piece, is_own and _may_start_a_clause(carried, piece))

        carried = ""
        in_a_list = is_listed or (mark not in _AFTER_A_LABEL and " " in piece)
        if _names_some_tests(piece):
            some_tests = piece
            stands_alone = stands_alone and mark in _JOINING and " ran " not in f" {piece} "
        elif mark in _AFTER_A_LABEL and not wording.NEUTRAL_LABEL.search(piece):
            is_labelled = True


def _pieces(statement: str) -> Iterator[tuple[str, str]]:
    """Splits a statement into pieces, each paired with the mark or word that ends it."""
    split = _END.split(statement)
    marks = [mark.strip(", ") or "," for mark in split[1::2]] + [""]
    pieces = (piece.strip()[:_LONGEST] for piece in split[::2])
    return ((piece, mark) for piece, mark in zip(pieces, marks, strict=True) if piece)


def _may_start_a_clause(carried: str, piece: str) -> bool:
    """True if `piece` may be a clause of its own rather than the end of a list.

    That holds for the second half of "I ran pytest and all tests pass", but not of "lint and types pass".
    """
    is_another_check = "ran " not in carried and wording.CHECK_LABEL.match(piece)
    return carried.endswith("& ") and not is_another_check


def _names_some_tests(piece: str) -> bool:
    is_about_tests = "test" in piece or "ran " in piece
    return "some_part" in piece or (is_about_tests and bool(wording.PART_OF_A_RUN.search(piece)))


def _refers_back(clause: str, some_tests: str) -> bool:
    """True if the clause is about a subset named earlier, as "all passing" is after "I added 3 tests"."""
    if not some_tests:
        return False
    same_number = any(word.isdigit() and word in some_tests.split() for word in clause.split())
    return same_number or (clause.startswith("all ") and "test" not in clause and "check" not in clause)
