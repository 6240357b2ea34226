"""Helps the probes of compiled languages, which copy a test's body for each trial and change its literals."""

import json
from collections.abc import Iterable

from tree_sitter import Node

from proofrund.fix.generality.observations import Kind, Plan, Trial
from proofrund.fix.generality.probes.editing import Edits
from proofrund.fix.generality.values import Value, value_of
from proofrund.kernel.syntax import text_of

_TYPE_LIMITS = [2**bits - 1 for bits in (7, 8, 15, 16, 31, 32, 63)]
_AT_RUN_TIME = Kind.TWICE, Kind.LARGER


def trials_of(test: str, plan: Plan) -> list[tuple[int, Trial]]:
    """Returns the numbered trials, less those whose number might not fit its type and so break the build."""

    def fits(old: Value, new: Value) -> bool:
        return (
            isinstance(old, str) or isinstance(new, str) or not any(old <= top < new for top in _TYPE_LIMITS)
        )

    trials = enumerate(plan.get(test, [Trial(Kind.PLAIN)]))
    return [
        (n, trial) for n, trial in trials if trial.kind not in _AT_RUN_TIME and fits(trial.old, trial.new)
    ]


def quoted(text: str) -> str:
    """Returns a string literal that Go and Rust both read as `text`."""
    return '"' + "".join(c if c.isprintable() and c not in '"\\' else _escaped(c) for c in text) + '"'


def _escaped(character: str) -> str:
    return f"\\x{ord(character):02x}" if character.isascii() else character.encode(errors="replace").decode()


def inputs_as_json(literals: Iterable[Node], sizes: Iterable[int] = ()) -> str:
    return quoted(json.dumps([*([size] for size in sizes), *map(value_of, literals)][::-1]))


def substitute(edits: Edits, literals: Iterable[Node], trial: Trial) -> None:
    for literal in literals:
        if (new := replacement(literal, trial)) is not None:
            respell(edits, literal, new)


def replacement(literal: Node, trial: Trial) -> Value | None:
    """Returns what the trial puts in the literal's place, or None if it leaves it."""
    old = value_of(literal)
    if old in trial.within:
        return str(old).replace(str(trial.old), str(trial.new))
    is_varied = trial.kind in (Kind.NEARBY, Kind.JUNK) and old == trial.old and type(old) is type(trial.old)
    return trial.new if is_varied else None


def respell(edits: Edits, literal: Node, new: Value) -> None:
    text = text_of(literal)
    if isinstance(new, str):
        spelled = ("b" if text.startswith("b") else "") + quoted(new)
    else:  # with its type, as in `7u8`
        spelled = str(new) + next((text[at:] for at, letter in enumerate(text) if letter in "iu"), "")
    edits.replace(literal.start_byte, literal.end_byte, spelled)
