"""Keeps up to date the projects that the live page can show."""

import os
import threading
import time
from contextlib import suppress
from hashlib import sha256

import msgspec
from msgspec.structs import replace

from proofrun_cli import client
from proofrun_cli.commands.daemon import describe
from proofrun_cli.watching import updates
from proofrund.checks.json_report import Update, unknown_update
from proofrund.fix.evidence.summary import FixSummary, copy_of_open_fix, summary_of
from proofrund.fix.report import STALE
from proofrund.kernel.errors import ProofRunError, failure
from proofrund.kernel.host.files import stamp_at
from proofrund.kernel.text import storable
from proofrund.kernel.worktree import Project, Worktree, find_root
from proofrund.log_format import LOG_FORMAT
from proofrund.report.html.page import Page, Place
from proofrund.report.html.stored import Linked
from proofrund.report.timeline import Timeline

_LISTING_SECONDS = 1


class Followed:
    """One project on the page. Statuses come from `watch` updates; runs, outputs and diffs from the disk."""

    def __init__(self, folder: bytes) -> None:
        self.id = sha256(folder).hexdigest()[:12]
        self.folder = folder
        self.now = unknown_update("waiting for the first answer")
        self.is_over = False
        self._worktree = Worktree(find_root(folder), LOG_FORMAT)
        self._log_path = self._worktree.log.file.path
        self.linked = Linked(self.stored)
        threading.Thread(target=self._follow, daemon=True).start()

    def revision(self) -> object:
        """Returns a value that changes whenever the page may have changed.

        It includes the log's stamp, because a fix's stages reach the log without changing any status.
        """
        return self.now, stamp_at(self._log_path)

    def stored(self, digest: str) -> bytes | None:
        return self._worktree.log.stored(digest)

    def page(self, before: int | None = None) -> Page:
        path, now = storable(self.folder), self.now
        try:
            project = self._worktree.project(self.folder)
            timeline = Timeline(project)
            if (problem := timeline.problem()) and not now.problem:  # no update has reported it yet
                return Page(path, unknown_update(problem))
            receipts = {c.name: timeline.receipt(c.name, c.started_at) for c in now.checks if c.started_at}
            return Page(path, now, receipts, timeline.page(before), _fix(project, now))
        except (ProofRunError, OSError) as error:
            return Page(path, unknown_update(failure(error)))

    def _follow(self) -> None:
        problem = "this worktree is gone"
        try:
            for line in updates(self.folder, ticks=True):
                if not os.path.isdir(self.folder):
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


def _fix(project: Project, now: Update) -> FixSummary | None:
    if not (fix := copy_of_open_fix(project)):
        return None
    matches_a_check = fix.checks and now.fix and now.fix.verdict != STALE
    return summary_of(project, fix, project.tracker.snapshot().tree.digest.hex() if matches_a_check else "")


class Following:
    """Follows the project that the command was started in, and each of the daemon's worktrees."""

    def __init__(self, folder: bytes) -> None:
        self.home = Followed(folder)
        self.by_id = {self.home.id: self.home}
        threading.Thread(target=self._keep_listing, daemon=True).start()

    def places(self) -> list[Place]:
        followed = sorted(self.by_id.values(), key=lambda each: each.folder)
        return [
            Place(each.id, storable(each.folder), each.now.state) for each in followed if not each.is_over
        ]

    def _keep_listing(self) -> None:
        while True:
            report = describe() if client.wants_daemon() else None
            listed = {worktree.path.encode() for worktree in report.worktrees} if report else set()
            followed = {each.folder for each in self.by_id.values() if not each.is_over}
            for folder in filter(os.path.isdir, {self.home.folder, *listed} - followed):
                with suppress(ProofRunError, OSError):  # it is no longer a worktree
                    new = Followed(folder)
                    self.by_id = {**self.by_id, new.id: new}  # a new dict, since other threads read it
            time.sleep(_LISTING_SECONDS)
