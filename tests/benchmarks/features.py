"""Times each feature in a project with installed packages: python -m tests.benchmarks.features [FOLDER...]

Without a folder, it makes up a small and a large JavaScript monorepo, each with its node_modules. The checks
that it runs take a few milliseconds, so what is timed is ProofRun's own work. Those that `init` detects keep
their `inputs`, and get `true` for a command.

Each time is followed by its multiple of a baseline: bare Python for what should cost the same in any
project, git's three commands for what must look at every covered file, and `find` for what may have to look
at the installed ones too.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

import anyio.from_thread
import yaml
from mcp import Client, StdioServerParameters

from tests.benchmarks import bench
from tests.benchmarks.bench import PROOFRUN, call
from tests.benchmarks.fixes import COMMANDS, bug
from tests.cli.editors import lsp_client
from tests.support import Repo

PYTHON, GIT, FIND, XARGS = "bare Python", "git", "`find`", "`xargs`"
ITEMS = 200
BASELINES = {
    PYTHON: bench.BARE_PYTHON,
    GIT: bench.GIT_BASELINE,
    FIND: ["find", ".", "-name", ".git", "-prune", "-o", "-size", "+1G"],
    XARGS: ["sh", "-c", f"seq {ITEMS} | xargs -n1 true"],
}
FAILING = "import unittest\nclass T(unittest.TestCase):\n    def test(self): self.fail()\n"
CHECKS = {
    "bench": {"command": ["true"], "required": True},
    "bench-node": {"command": ["node", "-e", "fs.readFileSync('benchmark_failing.py')"]},
    "bench-needs": {"command": ["true"], "needs": ["bench"]},
    "bench-each": {"each": ["seq", str(ITEMS)], "command": ["true", "{}"]},
    "bench-failing": {"command": [sys.executable, "-m", "unittest", "benchmark_failing"]},
}


def made_up_monorepo(path, packages, installed):
    files = {"package.json": '{"workspaces": ["packages/*"]}', ".gitignore": "node_modules/\n"}
    files["node_modules/.package-lock.json"] = "{}"
    for n in range(packages):
        manifest = {"name": f"p{n}", "scripts": {"test": "node --test"}, "dependencies": {f"p{n // 4}": "*"}}
        files[f"packages/p{n}/package.json"] = json.dumps(manifest)
        files |= {f"packages/p{n}/src/f{f}.js": f"import 'p{n // 4}'\n" * 100 for f in range(30)}
    files |= {f"node_modules/m{n // 50}/d{n // 5}/f{n}.js": "" for n in range(installed)}
    for name, text in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(text)
    call(["sh", "-ec", "git init -q; git add -A; git commit -qm start"], path)
    return path


class Timer:
    def __init__(self, path, rounds):
        self.path, self.rounds = path, rounds
        self.baselines = bench.medians({n: partial(call, argv, path) for n, argv in BASELINES.items()}, 3)
        self.rows = {f"Baseline: {name}": f"{ms:,.0f} ms" for name, ms in self.baselines.items()}

    def command(self, words, **how):
        return partial(call, [PROOFRUN, *words.split()], self.path, **how)

    def once(self, name, baseline, act):
        started = time.perf_counter()
        result = act()
        self._note(name, baseline, (time.perf_counter() - started) * 1000)
        return result

    def repeated(self, name, baseline, act):
        self._note(name, baseline, bench.medians({name: act}, self.rounds)[name])

    def _note(self, name, baseline, ms):
        self.rows[name] = f"{ms:,.0f} ms ({ms / self.baselines[baseline]:.1f}x {baseline})"
        print(name, self.rows[name], file=sys.stderr)


@contextmanager
def left_as_found(path):
    made = [path / name for name in (".proofrun.yml", "benchmark_failing.py", ".proofrun")]
    made += [path / ".git/proofrun", path / ".git/proofrun-logs"]
    if not (path / ".git").is_dir() or any(map(os.path.lexists, made)):
        sys.exit(f"{path} must be a clone in which ProofRun has not been used")
    try:
        yield
    finally:
        call(["rm", "-rf", *made, *path.glob("__pycache__/benchmark_failing.*")], path)
        refs = "git for-each-ref --format='delete %(refname)' refs/proofrun | git update-ref --stdin"
        call(["sh", "-c", refs], path)


def set_up(timer):
    """Returns the name of a detected check."""
    timer.once("`init`", GIT, timer.command("init", env={"PROOFRUN_NO_DAEMON": "1"}))
    file = timer.path / ".proofrun.yml"
    config = yaml.safe_load(file.read_text())
    inputs = {name: check.get("inputs", ["."]) for name, check in config["checks"].items()} or {"all": ["."]}
    config["checks"] = CHECKS | {name: {"command": ["true"], "inputs": each} for name, each in inputs.items()}
    config["guards"] = {"silent-skip": None, "typed-scope": None}
    file.write_text(yaml.safe_dump(config))
    (timer.path / "benchmark_failing.py").write_text(FAILING)
    return next(iter(inputs))


def checks(timer, edit, detected):
    command = timer.command
    timer.once("First `status`", FIND, command("status"))
    timer.repeated("`run`", PYTHON, command("run bench"))
    timer.repeated("`run` of Node", PYTHON, command("run bench-node"))
    timer.repeated("`run` with `needs`, after an edit", PYTHON, (edit, command("run bench-needs")))
    timer.repeated("`run` of a detected check, after an edit", GIT, (edit, command(f"run {detected}")))
    timer.repeated(f"`run` with `each` of {ITEMS}", XARGS, command("run bench-each"))
    command("run bench-failing", check=False)()
    timer.repeated("`run --failed`", PYTHON, command("run bench-failing --failed", check=False))
    timer.repeated("`status` after an edit", PYTHON, (edit, command("status")))
    (timer.path / "benchmark_failing.py").write_text(FAILING.replace("self.fail()", "pass"))
    timer.once("`gate`, running every check", GIT, command("gate"))
    timer.repeated("`gate`, all PASS", GIT, command("gate"))
    timer.repeated("`status`", PYTHON, command("status"))
    timer.repeated("`prompt`", PYTHON, command("prompt --wait", check=False))
    timer.repeated("`status` with no daemon", GIT, command("status", env={"PROOFRUN_NO_DAEMON": "1"}))
    timer.repeated("`guard`", GIT, command("guard"))
    if shutil.which("strace"):
        timer.once("`inputs`", GIT, command("inputs bench-node"))


def hooks(timer, edit):
    def hook(event, **fields):
        fields |= {"hook_event_name": event, "session_id": "s", "cwd": str(timer.path)}
        return timer.command("hook claude", stdin=json.dumps(fields).encode())

    def turn():
        hook("UserPromptSubmit")()
        edit()

    written = {"file_path": str(timer.path / "new.js"), "content": "try { a() } catch (e) { b(e) }\n" * 100}
    timer.repeated("Hook before a write", PYTHON, hook("PreToolUse", tool_name="Write", tool_input=written))
    timer.repeated("Hook at a turn's end", GIT, (turn, hook("Stop", last_assistant_message="I moved it.")))


def servers(timer):
    def editor():
        client = stack.enter_context(closing(lsp_client.Client(timer.path)))
        client.open(timer.path / ".proofrun.yml")
        lsp_client.until(lambda: client.heard("proofrun/status"), "a status")
        return client

    with ExitStack() as stack:
        client = timer.once("LSP: start, to the first status", PYTHON, editor)
        timer.repeated(
            "LSP: the config's lenses", PYTHON, partial(client.lenses, timer.path / ".proofrun.yml")
        )
        portal = stack.enter_context(anyio.from_thread.start_blocking_portal())
        server = StdioServerParameters(command=PROOFRUN, args=["mcp", str(timer.path)], env=dict(os.environ))
        connect = partial(stack.enter_context, portal.wrap_async_context_manager(Client(server)))
        agent = timer.once("MCP: start", PYTHON, connect)
        timer.repeated("MCP: `status`", PYTHON, partial(portal.call, agent.call_tool, "status", {}))
        Repo(timer.path).at_terminal("allow")
        run = partial(portal.call, agent.call_tool, "run_checks", {"checks": ["bench"], "force": True})
        assert not run().is_error
        timer.repeated("MCP: `run_checks`", PYTHON, run)


def sharing(timer, home):
    with tempfile.TemporaryDirectory(dir=home) as folder:
        remote, other = Path(folder, "remote"), Path(folder, "other")
        call(["git", "init", "-q", "--bare", remote], folder)
        timer.once("`push`", GIT, timer.command(f"push {remote}"))
        timer.once("`pull`", GIT, timer.command(f"pull {remote}"))
        call(["git", "worktree", "add", "-q", "--detach", other], timer.path)
        try:
            shutil.copy(timer.path / ".proofrun.yml", other)
            timer.once("First `status` in a new worktree", GIT, partial(call, [PROOFRUN, "status"], other))
        finally:
            call(["git", "worktree", "remove", "--force", other], timer.path)


def fix(timer):
    with bug(timer.path) as mend:
        timer.once("`fix init`", FIND, partial(call, [PROOFRUN, "fix", "init", *COMMANDS], timer.path))
        mend()
        timer.once("First `fix check`", FIND, timer.command("fix check"))
        mend()
        timer.once("A later `fix check`", FIND, timer.command("fix check"))


def measure(path, feed, rounds):
    with left_as_found(path), bench.own_home() as home, bench.editor(path) as edit, bench.daemon(feed):
        timer = Timer(path, rounds)
        checks(timer, edit, set_up(timer))
        hooks(timer, edit)
        servers(timer)
        sharing(timer, home)
        edit(False)
        fix(timer)
    return timer.rows


def main():
    parser = bench.arguments(__doc__)
    parser.set_defaults(rounds=3)
    parser.add_argument("--feed", action="append", choices=("inotify", "watchfiles"), help="by default both")
    options = parser.parse_args()
    with bench.own_home() as home:
        sizes = {"small": (3, 500), "large": (30, 45_000)}
        paths = options.repositories or [made_up_monorepo(home / n, *size) for n, size in sizes.items()]
        feeds = options.feed or ("inotify", "watchfiles")
        bench.print_table(
            {f"{p.name}, {feed}": measure(p.resolve(), feed, options.rounds) for p in paths for feed in feeds}
        )


if __name__ == "__main__":
    main()
