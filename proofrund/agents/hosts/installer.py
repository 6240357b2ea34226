"""Carries out `hook install` and `hook uninstall` for an agent host.

Where `project` is None, a function acts on the user's own settings.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from proofrund.agents import messages
from proofrund.agents.hosts import content_binding, files, key_denial, personal_copy, registration, skill
from proofrund.agents.hosts.catalog import HOSTS, Host
from proofrund.agents.hosts.settings import Settings
from proofrund.agents.turn_places import declares_guards
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.errors import NotARepositoryError, ProofRunError, failure
from proofrund.kernel.log.keys import load_or_make_key
from proofrund.kernel.requester import LocalRequester
from proofrund.kernel.text import printable
from proofrund.kernel.worktree import config_folder


def _project_of(user: LocalRequester) -> Path:
    return Path(os.fsdecode(config_folder(user.worktree.root, user.cwd)))


def install(message: messages.InstallHook, user: LocalRequester) -> None:
    host, project, run = HOSTS[message.host], None if message.for_user else _project_of(user), message.run
    path, program = host.settings(project), "proofrun" if project else _full_path_of_proofrun()
    # The key is made now, because an agent's sandbox cannot write to the key's folder.
    load_or_make_key()
    guarded = _needs_write_hook(user, host, project)
    is_changed = registration.add(host, path, program, run, guarded)
    _say(user, f"{'installed' if is_changed else 'already installed'} in {path}")
    if project and host.needs_project_folder:
        _cover_subfolders(user, host, project, run, guarded)
    skill_path = host.skill(project)
    _say(
        user, f"the skill is in {skill_path}" if skill.install(skill_path) else f"kept your own {skill_path}"
    )
    if project:
        _say(
            user,
            f"`proofrun` must be on {host.name}'s PATH. "
            "If it is not, use --user, which writes the full path.",
        )
    if host.next_step:
        _say(user, host.next_step)
    with suppress(NotARepositoryError):
        _offer_content_binding(user, (project or _project_of(user)) / CONFIG_NAME)
    if run:
        _say(user, "The hook runs only the checks of a config that you have approved with `proofrun allow`.")
        _offer_key_denial(user, host, project)
    else:
        # The agent must now run the checks itself, and needs the key to sign their receipts.
        _remove_key_denial(user, host, project)


def uninstall(message: messages.UninstallHook, user: LocalRequester) -> None:
    host, project = HOSTS[message.host], None if message.for_user else _project_of(user)
    path = host.settings(project)
    _say(user, f"{'removed from' if registration.remove(host, path) else 'not installed in'} {path}")
    with suppress(ProofRunError):  # removing the key's denial reports a file that cannot be edited
        if project and (personal := host.personal_settings(project)) and registration.remove(host, personal):
            _say(user, f"removed from {personal}")
    if not any(_uses_skill(other, project, host.skill(project)) for other in HOSTS.values()):
        skill.uninstall(host.skill(project))
    _remove_key_denial(user, host, project)


def _needs_write_hook(user: LocalRequester, host: Host, project: Path | None) -> bool:
    """True if guards are declared here. The user's own settings keep that hook, for their other projects."""
    with suppress(NotARepositoryError):
        if declares_guards(user.worktrees, user.cwd):
            return True
    return project is None and registration.guards_writes(host, host.settings(None))


def _cover_subfolders(user: LocalRequester, host: Host, project: Path, run: bool, guarded: bool) -> None:
    """Makes the host load the hook when it starts below the project's folder, or says that it will not."""
    try:
        if path := personal_copy.add(host, project, user.worktree.root, run, guarded):
            _say(user, f"also in {path}, which {host.name} reads when started in a subfolder")
            return
    except (ProofRunError, OSError) as error:
        _say(user, failure(error))
    _say(user, f"{host.name} loads the hook only when started in {project}. With --user it always does.")


def _full_path_of_proofrun() -> str:
    """Returns the absolute path. A host started from the desktop lacks the shell's PATH."""
    if not (path := shutil.which("proofrun")):
        raise ProofRunError("`proofrun` is not on PATH; put it there, since the agent will call it by name")
    return os.path.abspath(path)


def _uses_skill(host: Host, project: Path | None, path: Path) -> bool:
    try:
        return host.skill(project) == path and bool(registration.events(host, host.settings(project)))
    except ProofRunError:
        return False


def _offer_content_binding(user: LocalRequester, config: Path) -> None:
    if (bound := content_binding.proposal(config)) and _accepts(
        user, f"add `bind: content` to {config}", "So that a commit of tested code needs no rerun"
    ):
        files.rewrite(config, bound)
        _say(user, f"added `bind: content` to {config}")


def _offer_key_denial(user: LocalRequester, host: Host, project: Path | None) -> None:
    if not (path := key_denial.settings_path(host, project)):
        _say(user, key_denial.advice(host))
        return
    settings = Settings(path)
    additions = " and ".join(
        f"{rule} to {'.'.join(keys)}" for keys, rule in key_denial.missing_from(settings)
    )
    if additions and _accepts(user, f"add {additions} in {path}", "To keep the signing key from the agent"):
        key_denial.add(settings)
        settings.save()
        _say(
            user,
            f"denied {key_denial.key_folder()} in {path}; for commands, that holds only with the sandbox on",
        )


def _remove_key_denial(user: LocalRequester, host: Host, project: Path | None) -> None:
    if path := key_denial.settings_path(host, project):
        try:
            settings = Settings(path)
            key_denial.remove(settings)
        except ProofRunError as error:
            _say(user, str(error))
            return
        if settings.save():
            _say(user, f"the key's folder is no longer denied in {path}")


def _accepts(user: LocalRequester, action: str, purpose: str) -> bool:
    """Asks the user to approve an action. Without a terminal, prints it as advice and returns False."""
    if user.is_at_terminal:
        return user.ask(printable(f"{purpose}, {action}?"))
    _say(user, f"{purpose}, {action}.")
    return False


def _say(user: LocalRequester, line: str) -> None:
    user.say(printable(line) + "\n")
