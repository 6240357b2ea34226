"""Validates the `needs` of a config's checks: each names another check, and none leads back to itself."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

import yaml

from proofrund.kernel.config import values
from proofrund.kernel.config.model import Check
from proofrund.kernel.config.yaml_nodes import ConfigLineError, Entry, entries

_NAMES_SHOWN = 10


def validate_needs(checks: Mapping[str, Check], declared: Mapping[str, Entry]) -> None:
    def place(name: str, need: str) -> yaml.Node:
        """Returns the item of a check's `needs` that names `need`."""
        node = entries(declared[name].value, name)["needs"].value
        items = node.value if isinstance(node, yaml.SequenceNode) else []
        return next((item for item in items if item.value == need), node)

    for name, check in checks.items():
        for need in check.needs:
            if need == name:
                cause = f"check {name!r} needs itself"
                raise ConfigLineError(place(name, need), cause, "remove it from its own needs")
            if need not in checks:
                cause = f"check {name!r} needs {need!r}, which is not a check in this config"
                others = [other for other in checks if other != name]
                raise ConfigLineError(place(name, need), cause, _advice(need, others))
            if checks[need].image and not check.image:  # it would test an old build in the worktree
                cause = f"check {name!r} has no `image`, and what {need!r} builds stays in its container"
                raise ConfigLineError(place(name, need), cause, "give both an `image`, or neither")
    try:
        TopologicalSorter({name: check.needs for name, check in checks.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        shown = cycle if len(cycle) <= _NAMES_SHOWN else [*cycle[: _NAMES_SHOWN - 2], "...", cycle[-1]]
        cause = f"the needs form a cycle: {' -> '.join(shown)}"
        raise ConfigLineError(place(cycle[0], cycle[1]), cause, "remove one of these needs") from None


def _advice(need: str, others: list[str]) -> str:
    words = need.replace(",", " ").split()
    if len(words) > 1 and set(words) <= set(others):
        return f"write {values.flow_list(words)}"
    return values.suggest(need, others) if others else "declare it under `checks:`"
