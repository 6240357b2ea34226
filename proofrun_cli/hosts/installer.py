"""`hook install` and `hook uninstall` for an agent host. With no project, they act on the user's settings."""

import os
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

import click

from proofrun_cli.hosts import content_binding, files, handlers, key_denial, skill
from proofrun_cli.hosts.catalog import HOSTS, Host
from proofrun_cli.hosts.settings import Settings
from proofrund.core.config import CONFIG_NAME
from proofrund.core.errors import NotARepositoryError, ProofRunError
from proofrund.core.text import printable
from proofrund.service.worktree import config_folder, find_root
from proofrund.system.keys import load_or_make_key


def this_project() -> Path:
    cwd = os.getcwdb()
    return Path(os.fsdecode(config_folder(find_root(cwd), cwd)))


def install(host: Host, project: Path | None, run: bool) -> None:
    settings = _hooks_of(host, project)
    handlers.add(settings, host, "proofrun" if project else _full_path_of_proofrun(), run)
    # An agent's sandbox cannot write to the folder that the key belongs in.
    load_or_make_key()
    _say(f"{'installed' if settings.save() else 'already installed'} in {settings.path}")
    skill_path = host.skill(project)
    _say(f"the skill is in {skill_path}" if skill.install(skill_path) else f"kept your own {skill_path}")
    if project:
        _say(
            f"`proofrun` must be on {host.name}'s PATH. If it is not, use --user, which writes the full path."
        )
    if host.next_step:
        _say(host.next_step)
    with suppress(NotARepositoryError):
        _offer_content_binding((project or this_project()) / CONFIG_NAME)
    if run:
        _say("The hook runs only the checks of a config that you have approved with `proofrun allow`.")
        _offer_key_denial(host, project)
    else:
        # The agent must now run the checks itself, and cannot sign for them without the key.
        _remove_key_denial(host, project)


def uninstall(host: Host, project: Path | None) -> None:
    settings = _hooks_of(host, project)
    handlers.remove(settings, host)
    _say(f"{'removed from' if settings.save() else 'not installed in'} {settings.path}")
    if not any(_uses_skill(other, project, host.skill(project)) for other in HOSTS.values()):
        skill.uninstall(host.skill(project))
    _remove_key_denial(host, project)


def _hooks_of(host: Host, project: Path | None) -> Settings:
    return Settings(host.settings(project), host.allows_comments)


def _full_path_of_proofrun() -> str:
    """A host started from the desktop has none of the shell's PATH."""
    if not (path := shutil.which("proofrun")):
        raise ProofRunError("`proofrun` is not on PATH; put it there, since the agent will call it by name")
    return shlex.quote(os.path.abspath(path))


def _uses_skill(host: Host, project: Path | None, path: Path) -> bool:
    try:
        return host.skill(project) == path and handlers.are_in(_hooks_of(host, project), host)
    except ProofRunError:
        return False


def _offer_content_binding(config: Path) -> None:
    if (bound := content_binding.proposal(config)) and _accepts(
        f"add `bind: content` to {config}", "So that a commit of tested code needs no rerun"
    ):
        files.rewrite(config, bound)
        _say(f"added `bind: content` to {config}")


def _offer_key_denial(host: Host, project: Path | None) -> None:
    if not (path := key_denial.settings_path(host, project)):
        _say(key_denial.advice(host))
        return
    settings = Settings(path)
    additions = " and ".join(
        f"{rule} to {'.'.join(keys)}" for keys, rule in key_denial.missing_from(settings)
    )
    if additions and _accepts(f"add {additions} in {path}", "To keep the signing key from the agent"):
        key_denial.add(settings)
        settings.save()
        _say(f"denied {key_denial.key_folder()} in {path}; for commands, that holds only with the sandbox on")


def _remove_key_denial(host: Host, project: Path | None) -> None:
    if path := key_denial.settings_path(host, project):
        try:
            settings = Settings(path)
            key_denial.remove(settings)
        except ProofRunError as error:
            _say(str(error))
            return
        if settings.save():
            _say(f"the key's folder is no longer denied in {path}")


def _accepts(action: str, purpose: str) -> bool:
    if os.isatty(0):
        return click.confirm(printable(f"{purpose}, {action}?"))
    _say(f"{purpose}, {action}.")
    return False


def _say(line: str) -> None:
    click.echo(printable(line))
