"""Works out which checks `gate` must enforce.

They come from the configs on disk (or from detection, if there is no config), from checks held in their form
before an agent weakened them, from the base commit, and from `--verifier`.
"""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from proofrund.checks.versions import commit_of, projects_in_base
from proofrund.gate.held_checks import held_projects
from proofrund.gate.weakening import weakenings, with_original_checks
from proofrund.kernel.config.model import Check, Config
from proofrund.kernel.fingerprint.patterns import Patterns, from_root
from proofrund.kernel.host import git
from proofrund.kernel.host.files import contents
from proofrund.kernel.worktree import Project


class Demand(NamedTuple):
    """A set of checks that the gate enforces, and where they come from."""

    origin: str
    project: Project
    always_run: bool = False
    outputs: tuple[str, ...] | None = None
    """The paths that detected checks are known to write. None for other checks."""
    is_earlier_form: bool = False
    """True if a config has these checks in another form, or no longer has them."""

    @property
    def has_no_folder(self) -> bool:
        """True if the project's folder was deleted or replaced by a symlink, as a base's project may be."""
        path = self.project.path
        return not os.path.isdir(path) or os.path.realpath(path) != path

    def retries(self) -> list["Demand"]:
        """Returns the demands to try, in order, while a detected check is STALE after its run.

        A first build creates files and so makes its own receipt STALE; a second usually finds them there.
        Ignoring the outputs comes last, since `status` does not ignore them and shows such receipts as STALE.
        """
        if self.outputs is None:
            return []
        config = replace(self.project.config, ignore=self.outputs)
        ignoring = Project(self.project.worktree, self.project.folder, config)
        return [self, self._replace(project=ignoring)] if self.outputs else [self]


def demands(
    projects: Sequence[Project], cwd: bytes, base: str | None, verifiers: Sequence[str], search_path: str
) -> tuple[list[Demand], dict[str, str]]:
    """Returns the demands in running order, and the kinds of check that detection skipped.

    The first of `projects` is the top one.
    """
    top, *nested = projects
    worktree = top.worktree
    own = Demand("config", top)
    skipped: dict[str, str] = {}
    if not top.has_config:
        from proofrund.gate.detection import detect  # slow to import

        config, outputs, skipped = detect(top, search_path)
        own = Demand("detected", Project(worktree, top.folder, config), outputs=outputs)
        if nested:
            skipped = {kind: f"at the root, {why}" for kind, why in skipped.items()}
    found = [
        own,
        *(Demand("config", project) for project in nested),
        *(Demand("as it stood", project, is_earlier_form=True) for project in held_projects(top, cwd)),
        *(_of_base(projects, cwd, base) if base is not None else ()),
        _of_verifiers(top, verifiers, own.outputs or top.config.ignore),
    ]
    return [
        demand for demand in found if demand.project.config.checks or demand.project.config.guards
    ], skipped


def _of_base(projects: Sequence[Project], cwd: bytes, base: str) -> Iterator[Demand]:
    """Yields the base commit's checks that the change has made easier to pass."""
    worktree = projects[0].worktree
    ours = {project.folder: project.config for project in projects}
    for folder, theirs in projects_in_base(projects[0], cwd, commit_of(worktree, base)).items():
        weakened = weakenings(theirs.config, ours.get(folder, Config()))
        project = Project(worktree, folder, with_original_checks(theirs.config, weakened))
        yield Demand(base, project, is_earlier_form=True)


def _of_verifiers(top: Project, lines: Sequence[str], ignore: tuple[str, ...]) -> Demand:
    checks = {
        f"verifier {number}" if len(lines) > 1 else "verifier": Check(
            command=("sh", "-c", line), required=True
        )
        for number, line in enumerate(lines, 1)
    }
    project = Project(top.worktree, top.folder, Config(checks=checks, ignore=ignore))
    return Demand("--verifier", project, always_run=True)


def missing_text(cwd: bytes, text: bytes, file: bytes) -> str | None:
    """Returns None if the file contains the text, and otherwise the reason."""
    data = contents(os.path.join(cwd, file))
    if data is None:
        return "there is no such file"
    return None if text.replace(b"\r\n", b"\n") in data.replace(b"\r\n", b"\n") else "it is not there"


def uncovered(found: Sequence[Demand], base: str | None) -> list[bytes]:
    """Returns the changed files that no check depends on."""
    checks = [(demand.project, check) for demand in found for check in demand.project.config.checks.values()]
    if not checks or not all(check.inputs for _, check in checks):
        return []
    inputs = [Patterns(from_root(check.inputs, os.fsdecode(project.folder))) for project, check in checks]
    project = found[0].project
    root = project.worktree.root
    changed = git.ask(root, "ls-files", "-zo", "--exclude-standard")
    if since := commit_of(project.worktree, base) if base else git.head(root):
        changed += git.ask(root, "diff", "-z", "--name-only", "--no-renames", since, "--")
    ignore = Patterns(project.ignore)
    return sorted(
        {p for p in changed.split(b"\0") if p and not any(each.match(p) for each in (ignore, *inputs))}
    )
