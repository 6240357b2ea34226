"""Words what guards found."""

from collections.abc import Iterable, Sequence

from proofrund.guards.records import GuardResult, Hit
from proofrund.kernel.text import counted, printable

HOW_TO_EXEMPT = "Where it is intended, a comment `proofrun: allow NAME: REASON` on the line exempts it."
_HITS_SHOWN = 20


def problems(results: Iterable[GuardResult]) -> list[str]:
    found = (printable(f"guard {each.name}: {each.problem}") for each in results if each.problem)
    return list(dict.fromkeys(found))


def flagged(results: Iterable[GuardResult]) -> list[Hit]:
    """Two forms of a guard may flag the same line, which is listed once."""
    return list({(hit.file, hit.line, hit.guard): hit for each in results for hit in each.flagged}.values())


def first_hits(hits: Sequence[Hit]) -> str:
    lines = [str(hit) for hit in hits[:_HITS_SHOWN]]
    more = [f"and {len(hits) - len(lines)} more"] if len(hits) > len(lines) else []
    return "\n".join([*lines, *more, HOW_TO_EXEMPT])


def tally(results: Sequence[GuardResult]) -> str:
    exempt = len({hit for each in results for hit in each.exempt})
    return f"{counted(len(flagged(results)), 'line')} flagged" + (f", {exempt} exempt" if exempt else "")


def guard_text(results: Sequence[GuardResult]) -> str:
    hits = flagged(results)
    lines = [str(hit) for hit in (*hits, *dict.fromkeys(hit for each in results for hit in each.exempt))]
    lines += [HOW_TO_EXEMPT] if hits else []
    silent = len({each.name for each in results if each.problem})
    total = counted(len({each.name for each in results}), "guard")
    return "\n".join(
        [*lines, f"{total}: {tally(results)}" + (f"; {silent} could not tell" if silent else ""), ""]
    )
