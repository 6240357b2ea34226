"""Decides whether a change to a config makes its checks or guards easier to pass."""

from collections.abc import Collection

from msgspec.structs import replace

from proofrund.kernel.config.model import Check, Config, Guard


def weakenings(before: Config, now: Config) -> dict[str, str]:
    """Returns the gating checks and guards of `before` that may be easier to pass, each with the reason."""
    inherited: dict[str, str] = {}  # for each check: itself if it is weakened, or else a weakened need
    gating, still_gating = before.gating(), set(now.gating())
    own = {name: _weakening(before, now, name) for name in before.with_needs(gating)}
    for name, how in own.items():
        needs = (inherited[need] for need in before.checks[name].needs if need in inherited)
        if source := name if how else next(needs, None):
            inherited[name] = source
    found = {}
    for name in gating:
        if name in now.checks and name not in still_gating:
            found[name] = "it is no longer required"
        elif source := inherited.get(name):
            found[name] = own[name] or f"its need {source} was weakened: {own[source]}"
    for name, guard in before.guards.items():
        if how := _guard_weakening(guard, now.guards.get(name), _covers(before.ignore, now.ignore)):
            found[guard_label(name)] = how
    return found


def guard_label(name: str) -> str:
    """Returns a guard's name as it is listed among checks."""
    return f"guard {name}"


def with_original_checks(config: Config, names: Collection[str]) -> Config:
    """Returns the config with only the named guards and checks, each one required, and their needs."""
    kept = set(config.with_needs(name for name in config.checks if name in names))
    checks = {name: _pinned(config, name, name in names) for name in config.checks if name in kept}
    guards = {name: guard for name, guard in config.guards.items() if guard_label(name) in names}
    return replace(config, checks=checks, guards=guards)


def with_held_checks(held: Config | None, now: Config) -> Config:
    """Returns the gating checks and the guards of `now`, with each held one restored to its earlier form."""
    current = replace(with_original_checks(now, now.gating()), guards=now.guards)
    if not held:
        return current
    required = {*current.gating(), *held.gating()}
    checks = current.checks | held.checks
    held = replace(held, guards=now.guards | held.guards)
    return replace(held, checks={name: replace(c, required=name in required) for name, c in checks.items()})


def _pinned(config: Config, name: str, required: bool) -> Check:
    """Returns the check with no setting left that depends on the rest of its config."""
    check = config.checks[name]
    return replace(check, required=required, bind="head" if config.binds_head(check) else "content")


def _weakening(before: Config, now: Config, name: str) -> str | None:
    old, new = before.checks[name], now.checks.get(name)
    if not new:
        return "it was removed"
    changes = {
        "its command was changed": new.command != old.command,
        "its each was changed": new.each != old.each,
        "its image was changed": new.image != old.image,
        "its setup was changed": new.setup != old.setup,
        "more items are skipped": new.skip.keys() - old.skip.keys(),
        "its cannot_tell was widened": set(new.cannot_tell) - set(old.cannot_tell),
        "it is now judged by its exit code alone": (old.results, new.results) == ("tests", "exit-code"),
        "its env was changed": new.env != old.env,
        "its inputs were narrowed": new.inputs and not (old.inputs and _covers(new.inputs, old.inputs)),
        "its extra_inputs were narrowed": not _covers(new.extra_inputs, old.extra_inputs),
        "its outputs were narrowed": new.outputs != old.outputs
        and not (old.outputs and _covers(new.outputs, old.outputs)),
        "a need was removed": set(old.needs) - set(new.needs) and set(old.needs) - set(now.needs_of(name)),
        "its regenerates was widened": not _covers(old.regenerates, new.regenerates),
        "its junit was changed": old.junit and new.junit != old.junit,
        "its max_age was raised": old.max_age and (not new.max_age or new.max_age > old.max_age),
        "more files are ignored": not _covers(before.ignore, now.ignore),
    }
    return next((how for how, happened in changes.items() if happened), None)


def _guard_weakening(old: Guard, new: Guard | None, ignores_no_more: bool) -> str | None:
    if not new:
        return "it was removed"
    changes = {
        "its pattern was changed": new.pattern != old.pattern,
        "its command was changed": new.command != old.command,
        "its files were narrowed": new.files and not (old.files and _covers(new.files, old.files)),
        # The examples are all that holds a command's script to its job.
        "an example was removed": old.command and set(old.flags) - set(new.flags),
        "more files are ignored": not ignores_no_more,
    }
    return next((how for how, happened in changes.items() if happened), None)


def _covers(wide: tuple[str, ...], narrow: tuple[str, ...]) -> bool:
    """True if `wide` certainly matches everything that `narrow` does.

    With a `!` pattern the order matters, so the two must then be equal, or `narrow` empty.
    """
    if any(pattern.startswith("!") for pattern in (*wide, *narrow)):
        return not narrow or wide == narrow
    return set(wide) >= set(narrow)
