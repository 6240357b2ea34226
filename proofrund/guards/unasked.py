"""Sets up guards for an agent's hooks, where a command runs only if the user has allowed it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from proofrund.checks.auto_runner import approval_of
from proofrund.guards.commands import approved_caller
from proofrund.guards.judging import Judge
from proofrund.kernel.config.model import Config
from proofrund.kernel.worktree import Project


@contextmanager
def judges_for_hook(now: Project, stood: Config) -> Iterator[list[Judge]]:
    """Yields the guards as they stood, and then those that are new or different now."""
    present = now.config.guards
    earlier = {name: guard for name, guard in stood.guards.items() if guard != present.get(name)}
    allowed = {guard.command for guard in present.values() if guard.command}
    with ExitStack() as stack:
        approval = approval_of(now) if allowed else None
        caller = stack.enter_context(approved_caller(approval, now.path)) if approval else None
        projects = [Project(now.worktree, now.folder, Config(guards=earlier)), now] if earlier else [now]
        yield [
            Judge(project, name, caller if guard.command in allowed else None)
            for project in projects
            for name, guard in project.config.guards.items()
        ]
