"""Adds and removes the host settings that keep the agent from reading the signing key."""

import json
import os
from pathlib import Path

from proofrund.agents.hosts.catalog import HOSTS, Host
from proofrund.agents.hosts.settings import Keys, Settings
from proofrund.kernel.log.keys import key_path


def key_folder() -> str:
    folder = Path(os.fsdecode(key_path())).parent
    return f"~/{folder.relative_to(Path.home())}" if folder.is_relative_to(Path.home()) else str(folder)


def settings_path(host: Host, project: Path | None) -> Path | None:
    """Returns the settings file for the denial, or None if we cannot set it for this host.

    The key's path is personal, so it stays out of the project's shared settings.
    """
    if host is not HOSTS["claude"]:
        return None
    return host.personal_settings(project) if project else host.settings(None)


def rules() -> list[tuple[Keys, str]]:
    folder = key_folder()
    # In a permission rule, one leading slash means "relative to the settings".
    anchored = "/" + folder if folder.startswith("/") else folder
    return [
        (("permissions", "deny"), f"Read({anchored}/**)"),
        (("sandbox", "filesystem", "denyRead"), folder),
    ]


def missing_from(settings: Settings) -> list[tuple[Keys, str]]:
    return [(keys, rule) for keys, rule in rules() if rule not in settings.items(keys)]


def add(settings: Settings) -> None:
    for keys, rule in missing_from(settings):
        settings.append(keys, rule)
        settings.note.denials.append((keys, rule))


def remove(settings: Settings) -> None:
    while settings.note.denials:
        keys, rule = settings.note.denials.pop()
        if rule in (present := settings.items(keys)):
            settings.json.remove((*keys, present.index(rule)))
            settings.prune(keys)


def advice(host: Host) -> str:
    """Returns what to tell the user of a host that has no `settings_path`."""
    if host is HOSTS["codex"]:
        return (
            f'To keep the key from the agent, put {json.dumps(key_folder(), ensure_ascii=False)} = "deny" '
            "under [permissions.NAME.filesystem] in Codex's config.toml, for the profile that you use."
        )
    return f"An agent that can read {key_folder()} can forge receipts. Keep that folder out of its sandbox."
