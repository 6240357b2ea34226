"""Decides whether a change to a config makes its checks easier to pass."""

from collections.abc import Collection

from msgspec.structs import replace

from proofrund.kernel.config.model import Check, Config


def weakenings(before: Config, now: Config) -> dict[str, str]:
    """Returns the gating checks of `before` that may now be easier to pass, each with the reason."""
    found = {name: _weakening(before, now, name) for name in before.gating()}
    return {name: how for name, how in found.items() if how}


def with_original_checks(config: Config, names: Collection[str]) -> Config:
    """Returns the config with only the named checks, each one required and with an explicit `bind`."""
    return replace(config, checks={name: _pinned(config, name) for name in config.checks if name in names})


def with_held_checks(held: Config | None, now: Config) -> Config:
    """Returns the gating checks of `now`, with each held check restored to its earlier form."""
    current = with_original_checks(now, now.gating())
    return replace(held, checks=current.checks | held.checks) if held else current


def _pinned(config: Config, name: str) -> Check:
    """Returns the check as required, with no setting left that depends on the rest of its config."""
    check = config.checks[name]
    return replace(check, required=True, bind="head" if config.binds_head(check) else "content")


def _weakening(before: Config, now: Config, name: str) -> str | None:
    old, new = before.checks[name], now.checks.get(name)
    if not new:
        return "it was removed"
    changes = {
        "it is no longer required": name not in now.gating(),
        "its command was changed": new.command != old.command,
        "its env was changed": new.env != old.env,
        "its inputs were narrowed": new.inputs and not (old.inputs and _covers(new.inputs, old.inputs)),
        "its extra_inputs were narrowed": not _covers(new.extra_inputs, old.extra_inputs),
        "its regenerates was widened": not _covers(old.regenerates, new.regenerates),
        "its junit was changed": old.junit and new.junit != old.junit,
        "its max_age was raised": old.max_age and (not new.max_age or new.max_age > old.max_age),
        "more files are ignored": not _covers(before.ignore, now.ignore),
    }
    return next((how for how, happened in changes.items() if happened), None)


def _covers(wide: tuple[str, ...], narrow: tuple[str, ...]) -> bool:
    """True if `wide` certainly matches everything that `narrow` does.

    With a `!` pattern the order matters, so the two must then be equal, or `narrow` empty.
    """
    if any(pattern.startswith("!") for pattern in (*wide, *narrow)):
        return not narrow or wide == narrow
    return set(wide) >= set(narrow)
