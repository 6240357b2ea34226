"""Stores the items of a check that has `each`, compares them with the run before, and describes them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.log.records import Item, Items, Population, Receipt
from proofrund.kernel.text import counted, printable, some_of
from proofrund.kernel.worktree import Project

_NAMES_IN_RECEIPT = 3
_LONGEST_NAME_IN_RECEIPT = 200
_PASSED_NAMED = 50


def stored_items(project: Project, receipt: Receipt | None) -> Items | None:
    return items_of(receipt.population if receipt else None, project.worktree.log.data.stored)


def items_of(population: Population | None, fetch: Callable[[str], bytes | None]) -> Items | None:
    """Returns None if the run had no `each`, was shared from elsewhere, or its list is no longer stored."""
    stored = fetch(population.items) if population and population.items else None
    return msgspec.json.decode(stored, type=Items) if stored else None


def compared(project: Project, name: str, items: Items) -> Items:
    """Adds what is new or gone since the check's last run that had a list."""
    last = None
    with suppress(ProofRunError, OSError):
        with project.worktree.log.evidence() as (history, _):
            receipt = history.latest(project.name).get(name)
        last = stored_items(project, receipt)
    before = (last.names if last.is_listed else last.listed_before) if last else None
    if before is None:
        return items
    if not items.is_listed:
        return replace(items, listed_before=before)
    then, now = set(before), set(items.names)
    return replace(items, new=tuple(sorted(now - then)), gone=tuple(sorted(then - now)))


def summary(items: Items, digest: str) -> Population:
    groups = items.passed, items.failed, items.could_not_tell, items.skipped
    named = (items.failed or items.could_not_tell)[:_NAMES_IN_RECEIPT]
    passed, failed, could_not_tell, skipped = map(len, groups)
    names = tuple(item.name[:_LONGEST_NAME_IN_RECEIPT] for item in named)
    return Population(len(items.names), passed, failed, could_not_tell, skipped, names, digest)


def account(receipt: Receipt) -> str:
    """Returns the counts, which add up, as in `2 of 4 items passed, 1 failed: a.txt, 1 skipped`."""
    if not (found := receipt.population) or not found.discovered:
        return ""
    counts = {"failed": found.failed, "could not tell": found.could_not_tell, "skipped": found.skipped}
    parts = [f"{count} {kind}" for kind, count in counts.items() if count]
    if found.named and parts:
        parts[0] += ": " + printable(some_of(found.named, found.failed or found.could_not_tell))
    return "; ".join([f"{found.passed} of {counted(found.discovered, 'item')} passed", *parts])


def item_lines(items: Items | None, limit: int | None = None) -> Iterator[str]:
    """Yields a line for each item, the worst first. `limit` caps each kind."""
    if not items:
        return
    groups: dict[str, Sequence[Item]] = {
        "failed": items.failed,
        "could not tell": items.could_not_tell,
        "new": [Item(name) for name in items.new],
        "gone": [Item(name) for name in items.gone],
        "skipped": items.skipped,
        "unused skip": [Item(name, "no such item was found") for name in items.unused_skips],
        "passed": items.passed,
    }
    for kind, group in groups.items():
        shown = group[: min(limit or _PASSED_NAMED, _PASSED_NAMED) if kind == "passed" else limit]
        for item in shown:
            yield printable(f"{kind}: {item.name}" + (f" ({item.why})" if item.why else ""))
        if more := len(group) - len(shown):
            yield f"{kind}: {more} more, which `proofrun report --json` names"
