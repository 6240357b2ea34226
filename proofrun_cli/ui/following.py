"""Keeps up to date the projects that the live page can show."""

import os
import threading
import time
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from proofrun_cli import client
from proofrun_cli.commands.daemon import describe
from proofrun_cli.watching import updates
from proofrund.checks.json_report import Update, unknown_update
from proofrund.checks.nesting import projects_named
from proofrund.checks.worktree_list import ListedWorktree, worktrees_of
from proofrund.fix.evidence.summary import summary_of
from proofrund.kernel.errors import ProofRunError, failure
from proofrund.kernel.host.files import stamp_at
from proofrund.kernel.text import storable
from proofrund.kernel.worktree import Project, Worktree, find_root
from proofrund.log_format import LOG_FORMAT
from proofrund.report.html.page import Page, Place
from proofrund.report.html.stored import Linked
from proofrund.report.past_fixes import past_fixes
from proofrund.report.run_counts import RunCounts
from proofrund.report.shown_fix import drift_of, open_fix
from proofrund.report.timeline import Timeline

_LISTING_SECONDS = 1
_DAEMON_START_SECONDS = 3


class Selection(NamedTuple):
    """Which runs a page lists, and which earlier fix it shows."""

    before: int | None = None
    check: str | None = None
    fix: str | None = None


def _id_of(folder: bytes) -> str:
    return sha256(folder).hexdigest()[:12]


class Followed:
    """One project on the page. Statuses come from `watch` updates; runs, outputs and diffs from the disk."""

    def __init__(self, folder: bytes) -> None:
        self.id = _id_of(folder)
        self.folder = folder
        self.now = unknown_update("waiting for the first answer")
        self.is_over = False
        self.has_answer = threading.Event()
        self.root = find_root(folder)
        self._worktree = Worktree(self.root, LOG_FORMAT)
        self._log = self._worktree.log
        self._counts = RunCounts()
        self.linked = Linked(self.stored)
        threading.Thread(target=self._follow, daemon=True).start()

    def revision(self) -> object:
        """Returns a value that changes whenever the page may have changed.

        It includes the log's stamp, because a fix's stages reach the log without changing any status.
        """
        return self.now, stamp_at(self._log.file.path)

    def stored(self, digest: str) -> bytes | None:
        if (found := self._log.data.stored(digest)) is not None:
            return found
        # It may belong to a borrowed receipt. Asking for the other logs finds their stores.
        with suppress(ProofRunError, OSError), self._log.evidence(), self._log.borrowed():
            pass
        return self._log.data.stored(digest)

    def projects(self) -> list[Project]:
        """Returns the project, and then those nested in it."""
        top = self._worktree.project(self.folder)
        return projects_named(top, (check.nested_in for check in self.now.checks))

    def page(self, chosen: Selection) -> Page:
        path, now = storable(self.folder), self.now
        try:
            projects = self.projects()
            timeline = Timeline(projects[0], projects)
            if (problem := timeline.problem()) and not now.problem:  # no update has reported it yet
                return Page(path, unknown_update(problem))
            page = Page(path, now, timeline.counts(self._counts), timeline.page(chosen.before, chosen.check))
            return _with_fixes(page, projects, chosen.fix)
        except (ProofRunError, OSError) as error:
            return Page(path, unknown_update(failure(error)))

    def _follow(self) -> None:
        problem = "this worktree is gone"
        try:
            for line in updates(self.folder, ticks=True, nested=True):
                # Without its `.git`, the answer would be about the repository around it.
                if not os.path.isdir(self.folder) or not os.path.lexists(self.root + b"/.git"):
                    break
                if line:
                    self._take(msgspec.json.decode(line, type=Update))
        except (ProofRunError, OSError) as error:
            problem = failure(error)
        finally:
            self.now, self.is_over = unknown_update(problem), True

    def _take(self, news: Update) -> None:
        if news.state == "unknown":  # the rows stay, with no status, so that the reader keeps their place
            news = replace(news, checks=[replace(check, running_since=None) for check in self.now.checks])
        self.now = news
        self.has_answer.set()


def _with_fixes(page: Page, projects: list[Project], chosen: str | None) -> Page:
    """Adds the list of fixes, and the one that the reader chose or else the open one."""
    page = page._replace(fixes=past_fixes(projects))
    if past := next((each for each in page.fixes if each.id == chosen and not each.is_open), None):
        return page._replace(fix=past.summary(), past=past)
    if not (found := open_fix(projects, page.now.fix)):
        return page
    project, fix = found
    if not fix.checks or not page.now.fix:
        return page._replace(fix=summary_of(project, fix, ""))
    tree = project.tracker.snapshot().tree
    return page._replace(fix=summary_of(project, fix, tree.digest.hex()), drift=drift_of(project, fix, tree))


class Following:
    """Follows the project that the command was started in, its repository's worktrees, and the daemon's."""

    def __init__(self, folder: bytes) -> None:
        self.home = Followed(folder)
        self.by_id = {self.home.id: self.home}
        self._listed: list[ListedWorktree] = []
        self._list()
        threading.Thread(target=self._keep_listing, daemon=True).start()

    def places(self) -> list[Place]:
        """Returns this repository's worktrees by branch, then the other folders by name."""
        listed = {each.path: each for each in self._listed if each.absence != "bare"}
        others = {each.folder for each in self.by_id.values() if not each.is_over} - listed.keys()
        return [self._place(folder, listed.get(folder)) for folder in (*listed, *sorted(others))]

    def _place(self, folder: bytes, listed: ListedWorktree | None) -> Place:
        name = listed.name if listed else storable(os.path.basename(folder))
        is_locked, absence = bool(listed and listed.locked is not None), listed and listed.absence
        place = Place(_id_of(folder), storable(folder), name, absence or "unknown", is_locked=is_locked)
        if absence or not (followed := self.by_id.get(place.id)):
            return place._replace(has_page=False)
        now = followed.now
        verdict = now.fix.verdict if now.fix else None
        return place._replace(state=now.state, verdict=verdict, is_running=bool(now.running))

    def _list(self) -> None:
        """Asks git. If the first worktree has been removed, any other can answer."""
        for folder in (self.home.root, *(each.path for each in self._listed if each.absence != "missing")):
            with suppress(ProofRunError, OSError):
                if os.path.lexists(folder + b"/.git") or os.path.lexists(folder + b"/HEAD"):
                    self._listed = worktrees_of(folder)
                    return

    def _keep_listing(self) -> None:
        self.home.has_answer.wait(_DAEMON_START_SECONDS)  # or each worktree would start a daemon
        while True:
            report = describe() if client.wants_daemon() else None
            wanted = {worktree.path.encode() for worktree in report.worktrees} if report else set()
            wanted |= {self.home.root, *(each.path for each in self._listed if not each.absence)}
            wanted = {root for root in wanted if os.path.lexists(root + b"/.git")}
            if self.home.root in wanted:
                wanted.add(self.home.folder)
            followed = {each.folder for each in self.by_id.values() if not each.is_over}
            for folder in filter(os.path.isdir, wanted - followed):
                with suppress(ProofRunError, OSError):  # it is no longer a worktree
                    new = Followed(folder)
                    self.by_id = {**self.by_id, new.id: new}  # a new dict, since other threads read it
            time.sleep(_LISTING_SECONDS)
            self._list()
