"""Counts how often a check runs while real commits are landed again: python -m tests.benchmarks.replay"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import yaml

from tests.benchmarks import bench
from tests.benchmarks.bench import PROOFRUN

LOCAL_STEPS = ("New worktree", "Edit", "Commit", "Amend", "Merge")
SHARED_CI, UNSHARED_CI = "CI, results shared", "CI, nothing shared"


class Project(NamedTuple):
    clone: str
    install: str
    check: str


def run(cwd, *argv, env=None):
    """Returns the output. A failure ends the benchmark, because a red check would spoil the counts."""
    argv = [str(word) for word in argv]
    done = subprocess.run(
        argv, cwd=cwd, env=os.environ | (env or {}), stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"`{' '.join(argv)}` exited {done.returncode} in {cwd}:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def init_with_one_check(program, root, command):
    """Keeps what `init` writes, except for the checks."""
    run(root, program, "init")
    path = root / ".proofrun.yml"
    checks = {"test": {"command": command.split(), "required": True}}
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | {"checks": checks}))


class ProofRun:
    name = "ProofRun"

    def configure(self, root, command):
        init_with_one_check(PROOFRUN, root, command)
        (root / ".proofrun-keys").write_text(run(root, PROOFRUN, "key", "export") + "\n")

    def make_green(self, root, env=None):
        return run(root, PROOFRUN, "gate", env=env)

    def make_green_with_shared_results(self, root, developer, base, env):
        run(developer, PROOFRUN, "push")
        run(root, PROOFRUN, "pull", env=env)
        return run(root, PROOFRUN, "gate", "--base", base, "--attested", env=env)


class GoTool:
    name = "ProofRun in Go"

    def __init__(self, program):
        self.program = program

    def configure(self, root, command):
        init_with_one_check(self.program, root, command)

    def make_green(self, root, env=None):
        status = subprocess.run(
            [self.program, "status", "--strict"], cwd=root, env=os.environ | (env or {}), capture_output=True
        )
        return run(root, self.program, "run-all", env=env) if status.returncode else ""

    def make_green_with_shared_results(self, root, developer, base, env):
        """Its receipts are for one machine only, so there is nothing to share."""
        return self.make_green(root, env)


class Turborepo:
    name = "Turborepo"

    def __init__(self, program):
        self.program = program

    def configure(self, root, command):
        """Follows its guide to single-package workspaces."""
        path = root / "package.json"
        package = json.loads(path.read_text()) if path.exists() else {"name": "project"}
        package = {"packageManager": f"npm@{run(root, 'npm', '--version')}"} | package
        package["scripts"] = {"replayed": command} | package.get("scripts", {})
        path.write_text(json.dumps(package, indent=2, ensure_ascii=False) + "\n")
        (root / "turbo.json").write_text(json.dumps({"tasks": {"replayed": {}}}))
        with open(root / ".gitignore", "a") as ignored:
            ignored.write("\n.turbo\n")

    def make_green(self, root, env=None):
        offline = {"TURBO_TELEMETRY_DISABLED": "1", "TURBO_NO_UPDATE_NOTIFIER": "1"}
        return run(root, self.program, "run", "replayed", env=offline | (env or {}))

    def make_green_with_shared_results(self, root, developer, base, env):
        """A copy of the developer's cache stands in for a remote cache."""
        shutil.copytree(developer / ".turbo/cache", root / ".turbo/cache")
        return self.make_green(root, env)


class Replay:
    """Lands one project's commits with one tool, in a repository, a remote and a home of its own."""

    def __init__(self, project, tool, home):
        self.project, self.tool, self.home = project, tool, home
        self.main, self.remote, self.counter = home / "main", home / "remote.git", home / "counter"
        self.runs = Counter()

    def start_at(self, commit):
        """Leaves the main checkout configured and green. That first run is not counted."""
        script = self.home / "bin/counted-check"
        script.parent.mkdir()
        script.write_text(f"#!/bin/sh\nprintf . >>{self.counter}\n{self.project.check}\n")
        script.chmod(0o755)
        os.environ["PATH"] = f"{script.parent}{os.pathsep}{os.environ['PATH']}"
        self.counter.touch()
        run(".", "git", "clone", "-q", "--no-checkout", self.project.clone, self.main)
        run(self.home, "git", "init", "-q", "--bare", "-b", "replay", self.remote)
        run(self.main, "git", "remote", "set-url", "origin", self.remote)
        run(self.main, "git", "checkout", "-q", "-b", "replay", commit)
        self.install(self.main)
        self.tool.configure(self.main, script.name)
        run(self.main, "sh", "-ec", "git add -A; git commit -qm Configure")
        self.tool.make_green(self.main)

    def land(self, commit):
        tree, base = self.home / f"tree-{commit}", run(self.main, "git", "rev-parse", "HEAD")
        run(self.main, "git", "worktree", "add", "-q", "-b", f"change-{commit}", tree)
        self.install(tree)
        self.count(commit, "New worktree", self.tool.make_green, tree)
        run(tree, "sh", "-ec", f"git cherry-pick --no-commit --mainline 1 {commit}; git reset -q")
        self.count(commit, "Edit", self.tool.make_green, tree)
        run(tree, "sh", "-ec", f"git add -A; git commit -q --reuse-message {commit}")
        self.count(commit, "Commit", self.tool.make_green, tree)
        run(tree, "git", "commit", "-q", "--amend", "-m", f"Reword {commit}")
        self.count(commit, "Amend", self.tool.make_green, tree)
        run(self.main, "git", "merge", "-q", "--no-ff", "--no-edit", f"change-{commit}")
        run(self.main, "git", "worktree", "remove", "--force", tree)
        self.count(commit, "Merge", self.tool.make_green, self.main)
        run(self.main, "git", "push", "-q", "origin", "replay")
        with self.ci_job(f"{commit}-shared") as (clone, env):
            self.count(
                commit, SHARED_CI, self.tool.make_green_with_shared_results, clone, self.main, base, env
            )
        with self.ci_job(f"{commit}-unshared") as (clone, env):
            self.count(commit, UNSHARED_CI, self.tool.make_green, clone, env)

    def install(self, root, env=None):
        run(root, "sh", "-ec", self.project.install, env=env)

    def count(self, commit, step, ask, *arguments):
        before = self.counter.stat().st_size
        ask(*arguments)
        runs = self.counter.stat().st_size - before
        self.runs[step] += runs
        if runs != (step in ("Edit", UNSHARED_CI)):
            print(f"{self.tool.name}, {commit}, {step}: {runs}", file=sys.stderr)

    @contextmanager
    def ci_job(self, name):
        """A fresh clone, with an empty home and so another key."""
        home = self.home / f"ci-{name}"
        home.mkdir()
        env = {"HOME": str(home), "XDG_RUNTIME_DIR": str(home), "CI": "true"}
        run(home, "git", "clone", "-q", self.remote, "clone", env=env)
        try:
            self.install(home / "clone", env)
            yield home / "clone", env
        finally:
            bench.call([PROOFRUN, "daemon", "stop"], "/", env)
            shutil.rmtree(home)


def per_change(runs, changes, ci):
    return f"{sum(runs[step] for step in (*LOCAL_STEPS, ci)) / changes:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--project",
        nargs=3,
        action="append",
        required=True,
        metavar=("CLONE", "INSTALL", "CHECK"),
        help="a clone, which is only read; a shell command that prepares each checkout; one that checks it",
    )
    parser.add_argument("--commits", type=int, default=8, help="how many, up to each clone's HEAD")
    parser.add_argument("--go", type=os.path.abspath, metavar="PATH", help="ProofRun in Go")
    parser.add_argument("--turbo", type=os.path.abspath, metavar="PATH", help="Turborepo")
    options = parser.parse_args()
    if options.commits < 1:
        parser.error("--commits must be at least 1")
    tools = [ProofRun()]
    tools += [GoTool(options.go)] if options.go else []
    tools += [Turborepo(options.turbo)] if options.turbo else []
    totals = {tool.name: Counter() for tool in tools}
    columns = {tool.name: {} for tool in tools}
    for project in map(Project._make, options.project):
        revisions = [f"HEAD~{back}" for back in range(options.commits, -1, -1)]
        start, *commits = [run(".", "git", "-C", project.clone, "rev-parse", "--short", r) for r in revisions]
        for tool in tools:
            with bench.own_home() as home:
                replay = Replay(project, tool, home)
                replay.start_at(start)
                for commit in commits:
                    replay.land(commit)
            totals[tool.name] += replay.runs
            row = f"{Path(project.clone).resolve().name}, `{start}..{commits[-1]}`"
            columns[tool.name][row] = per_change(replay.runs, len(commits), SHARED_CI)
    changes = options.commits * len(options.project)
    for name, runs in totals.items():
        columns[name] |= {
            step: f"{runs[step] / changes:.2f}" for step in (*LOCAL_STEPS, SHARED_CI, UNSHARED_CI)
        }
        columns[name]["Runs per change"] = per_change(runs, changes, SHARED_CI)
        columns[name]["With nothing shared with CI"] = per_change(runs, changes, UNSHARED_CI)
    bench.print_table(columns)


if __name__ == "__main__":
    main()
