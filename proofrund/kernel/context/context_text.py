"""Says in words how a context has changed."""

from collections.abc import Sequence

from proofrund.kernel.context.packages import OTHER_DETAILS
from proofrund.kernel.context.parts import ABSENT, UNSETTLED, Change, Kind
from proofrund.kernel.text import printable, some_of

_PACKAGES = (Kind.PYTHON, Kind.NODE)
_PREFIXES = {
    Kind.PROGRAM: "the program ",
    Kind.WRITTEN: "its output ",
    Kind.OUTPUT: "its output ",
    Kind.LEFTOVER: "its output ",
    Kind.FOLDERS: "the folder ",
}
_FIXED = {
    Kind.STAGED: "it was built and run in a copy of the staged files",
    Kind.LOST: "what it rested on is no longer stored",
    Kind.OTHERS_DOTENV: "its .env cannot be compared, since another key hashed it",
}


def summary(changes: Sequence[Change], limit: int = 3) -> str:
    worth_naming = _worth_naming(changes)
    return some_of([_described(change) for change in worth_naming[:limit]], len(worth_naming), limit)


def lines(changes: Sequence[Change]) -> list[str]:
    """Returns a line for each change, and then any advice."""
    found = [
        f"  {_described(change)}"
        + (f", in {printable(change.place)}" if change.kind in _PACKAGES and change.name else "")
        for change in _worth_naming(changes)
    ]
    if any(change.kind in (Kind.READ, Kind.WRITTEN) for change in changes):
        found.append("If such a file cannot change the result, list it under `ignore` in the config.")
    if any(change.kind is Kind.USED_PACKAGE for change in changes):
        found.append(
            "Its `inputs` leave that package out. Remove the `!` pattern to see which files changed."
        )
    if any(change.kind is Kind.GIT for change in changes):
        found.append("It ran git on this repository, so its result holds for one HEAD and one index.")
    if any(change.kind is Kind.IMAGE and not change.now for change in changes):
        found.append("Pull the image. With Docker, `proofrun doctor` then tells ProofRun of it.")
    return found


def _worth_naming(changes: Sequence[Change]) -> list[Change]:
    """A state file's digest goes unsaid where a package in it can be named."""
    # The `.env` files above two folders are in both of their parts.
    changes = list(dict.fromkeys(c._replace(place=b"") if c.kind is Kind.DOTENV else c for c in changes))
    named = {change.place for change in changes if change.kind is Kind.NODE and change.name != OTHER_DETAILS}
    return [c for c in changes if not (c.kind is Kind.NODE and c.name == OTHER_DETAILS and c.place in named)]


def _described(change: Change) -> str:
    kind, place, name, then, now = change
    if kind in _FIXED:
        return _FIXED[kind]
    if kind is Kind.PLATFORM:
        return f"it ran on {printable(name)}"
    if kind is Kind.IMAGE:
        how = f"was {printable(then[:12])}, and is now {printable(now[:12])}" if now else "was not found here"
        return f"the image {printable(name)} {how}"
    if kind is Kind.UNSHARED:
        return f"{printable(name)} cannot be compared across machines"
    what = _PREFIXES.get(kind, "") + printable(name or place)
    if kind is Kind.GIT and name != b"HEAD":
        what = f"git's {what}"
    if then == UNSETTLED:
        return f"{what} changed while it ran"
    if kind is Kind.USED_PACKAGE:
        return f"{what}, which it uses, changed"
    if kind in _PACKAGES and name != OTHER_DETAILS:
        return _package(what, _version(then), _version(now))
    if kind is Kind.GIT and name == b"HEAD":
        return "HEAD moved"
    return f"{what} {'appeared' if then == ABSENT else 'is gone' if now == ABSENT else 'changed'}"


def _package(name: str, then: str, now: str) -> str:
    if not (then and now):
        return f"{name} {now} installed" if now else f"{name} {then} removed"
    return f"{name} {then} -> {now}" if then != now else f"{name} {now} installed anew"


def _version(value: bytes) -> str:
    return printable(b", ".join(each.partition(b" ")[0] for each in value.split(b", ")))
