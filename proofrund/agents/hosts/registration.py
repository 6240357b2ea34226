"""Adds, finds and removes the hook in one of a host's files, be that a settings file or a plugin."""

import shlex
from pathlib import Path

from proofrund.agents.hosts import handlers, plugin
from proofrund.agents.hosts.catalog import Host
from proofrund.agents.hosts.settings import Settings


def add(host: Host, path: Path, program: str, run: bool, guarded: bool) -> bool:
    """Returns True if the file changed."""
    if host.has_plugin:
        return plugin.install(host, path, program, run, guarded)
    settings = Settings(path, host.allows_comments)
    handlers.add(settings, host, shlex.quote(program), run, guarded)
    return settings.save()


def remove(host: Host, path: Path) -> bool:
    """Returns True if the file changed."""
    if host.has_plugin:
        return plugin.uninstall(path)
    settings = Settings(path, host.allows_comments)
    handlers.remove(settings, host)
    return settings.save()


def events(host: Host, path: Path) -> list[str]:
    """Returns the events for which the file calls the hook."""
    if host.has_plugin:
        return list(host.events(guarded=False)) if plugin.is_installed(path) else []
    return handlers.installed_events(Settings(path, host.allows_comments), host)


def guards_writes(host: Host, path: Path) -> bool:
    """True if the file calls the hook before a tool writes."""
    if host.has_plugin:
        return plugin.guards_writes(path)
    return handlers.guards_writes(Settings(path, host.allows_comments), host)
