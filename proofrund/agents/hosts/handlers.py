"""Adds, finds and removes ProofRun's handlers among a host's hooks."""

import re

from proofrund.agents.hosts.catalog import Host
from proofrund.agents.hosts.json_text import Place
from proofrund.agents.hosts.settings import Settings
from proofrund.kernel.errors import ProofRunError


def add(settings: Settings, host: Host, program: str, run: bool, guarded: bool) -> None:
    version = settings.json.get(("version",))
    if host.settings_version and version not in (None, host.settings_version):
        raise ProofRunError(f"{settings.path} was left alone, because its version is not known")
    if host.before_tool not in host.events(guarded):
        _remove(settings, host, host.before_tool)
    for event in host.events(guarded):
        entry = host.entry(event, program, run, guarded)
        if entry not in settings.items(("hooks", event)) or len(_ours(settings, host, event)) > 1:
            _remove(settings, host, event)
            settings.append(("hooks", event), entry)
    if host.settings_version and "version" not in settings.json.get(()):
        settings.json.add((), host.settings_version, "version")
        settings.note.added_version = True


def remove(settings: Settings, host: Host) -> None:
    for event in host.events(guarded=True):
        _remove(settings, host, event)
    # Hooks that the user has added since need the version too.
    in_use = any(settings.json.get(("hooks",), {}).values())
    if settings.note.added_version and not in_use and "version" in settings.json.get(()):
        settings.json.remove(("version",))
        settings.note.added_version = False
        settings.prune(())


def installed_events(settings: Settings, host: Host) -> list[str]:
    return [event for event in host.events(guarded=True) if _ours(settings, host, event)]


def guards_writes(settings: Settings, host: Host) -> bool:
    """True if our handler is called before each of the host's write tools."""
    entries = (settings.json.get(place[:3]) for place in _ours(settings, host, host.before_tool))
    tools = {tool for entry in entries for tool in str(entry.get("matcher") or "*").split("|")}
    return "*" in tools or tools.issuperset(host.write_tools)


def _remove(settings: Settings, host: Host, event: str) -> None:
    while places := _ours(settings, host, event):
        settings.json.remove(places[0])
        settings.prune(("hooks", event))


def _ours(settings: Settings, host: Host, event: str) -> list[Place]:
    """Returns where our handlers are. A group that holds only our handler is returned as a whole."""
    places: list[Place] = []
    for index, entry in enumerate(settings.items(("hooks", event))):
        group = entry.get("hooks") if isinstance(entry, dict) else None
        if _is_ours(entry, host) or (
            isinstance(group, list) and len(group) == 1 and _is_ours(group[0], host)
        ):
            places.append(("hooks", event, index))
        elif isinstance(group, list):
            places += [("hooks", event, index, "hooks", n) for n, h in enumerate(group) if _is_ours(h, host)]
    return places


def _is_ours(handler: object, host: Host) -> bool:
    """True if the handler runs our hook and nothing else. A user's pipeline that calls it is not ours."""
    program = r"(?:(?:\S*/)?proofrun|'/.*/proofrun')"
    spelling = rf"{program} hook {host.name}(?: --[\w=-]+)*(?:{re.escape(host.command_suffix)})?"
    return isinstance(handler, dict) and bool(re.fullmatch(spelling, str(handler.get("command"))))
