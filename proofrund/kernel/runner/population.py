"""Prepares the run of a check that has `each`, and accounts for every item afterwards."""

import os
import sys
from collections.abc import Callable, Mapping
from typing import NamedTuple

from proofrund.kernel.host import each_item
from proofrund.kernel.host.files import contents
from proofrund.kernel.log.records import Item, Items
from proofrund.kernel.runner.command import Command, script_at
from proofrund.kernel.text import counted, storable

_FAILED, _COULD_NOT_TELL = 1, 2
_NOT_RUN_BECAUSE = {
    each_item.LIKE_AN_OPTION: "not run, since it would be taken for an option; write `--` or `./` before {}",
    each_item.LIKE_CODE: "not run, since the command could read it as code; make {} an argument of its own",
    "": "the run ended before it did",
}

Redact = Callable[[tuple[str, ...]], tuple[str, ...]]


class Accounts(NamedTuple):
    items: Items
    exit_code: int
    could_not_tell: str | None
    """It names no item, since it is shared with the receipt."""


class PopulationRun:
    """Create it, execute its `argv` in place of the command's, and then call `accounts`."""

    def __init__(self, command: Command, reports: bytes, env: Mapping[str, str], jobs: int) -> None:
        self._command, self._folder = command, reports + b"/population"
        os.mkdir(self._folder)
        with open(self._folder + b"/skip", "wb") as file:
            file.write("\n".join(command.skip).encode())
        # Isolated and outside its virtual environment, it adds no packages to the run's context.
        python = os.path.realpath(sys.executable), "-I", "-S", each_item.__file__
        settings = os.fsdecode(self._folder), str(jobs), _hazards(command.argv), env.get("LC_CTYPE", "")
        self.argv = (*python, *settings, str(len(command.each)), *command.each, *command.argv)

    def accounts(self, redact: Redact) -> Accounts:
        listing = self._read(b"items")
        if listing is None:
            problem = storable(self._read(b"problem") or b"`each` was cut short")
            return Accounts(Items(is_listed=False), _COULD_NOT_TELL, problem)
        names = tuple(listing.decode(errors="surrogateescape").split("\n")) if listing else ()
        lines = storable(self._read(b"ended") or b"").split("\n")[:-1]
        ended = {index: how for index, _, how in (line.partition(" ") for line in lines)}
        skip = self._command.skip
        reasons = dict(zip(skip, redact(tuple(skip.values())), strict=True))
        passed, failed, untold, skipped = [], [], [], []
        for index, (name, shown) in enumerate(zip(names, map(storable, redact(names)), strict=True)):
            how = ended.get(str(index), "")
            if name in skip:
                skipped.append(Item(shown, reasons[name]))
            elif how == "0":
                passed.append(Item(shown))
            elif not how.isdecimal():
                untold.append(Item(shown, _NOT_RUN_BECAUSE.get(how, _NOT_RUN_BECAUSE[""])))
            elif int(how) in self._command.cannot_tell:
                untold.append(Item(shown, f"exit {how}"))
            else:
                failed.append(Item(shown, f"exit {how}"))
        unused = redact(tuple(sorted(skip.keys() - set(names))))
        items = Items(tuple(passed), tuple(failed), tuple(untold), tuple(skipped), unused)
        if failed:
            return Accounts(items, _FAILED, None)
        if untold:
            return Accounts(items, _COULD_NOT_TELL, f"{counted(len(untold), 'item')} gave no answer")
        if not passed:
            why = "every item is skipped" if skipped else "`each` found no item"
            return Accounts(items, _COULD_NOT_TELL, why)
        return Accounts(items, 0, None)

    def _read(self, name: bytes) -> bytes | None:
        return contents(self._folder + b"/" + name)


def _hazards(argv: tuple[str, ...]) -> str:
    """Names the ways in which this command could take an item for something else, and pass unchecked."""
    at = script_at(argv)
    words = argv[at : at + 1] if at else argv  # what follows a shell's script is its parameters
    holders = [word for word in words if each_item.PLACEHOLDER in word]
    # Any program may read a word as code. One with spaces or punctuation around the item looks like it.
    around = "".join(holders).replace(each_item.PLACEHOLDER, "")
    if holders and (at or not each_item.is_plain(os.fsencode(around))):
        return f"{each_item.LIKE_CODE} {each_item.LIKE_AN_OPTION}"
    options = words[1 : words.index("--")] if "--" in words else words[1:]
    return each_item.LIKE_AN_OPTION if any(w.startswith(each_item.PLACEHOLDER) for w in options) else ""
