"""Whenever status says PASS, a rerun passes: after any edits, installs, builds and switches of branch."""

import random
import shutil
from collections import Counter

from tests.faults.effort import count, seeds
from tests.kernel.context.projects import Environment, declare

TEST = """\
import lib, pathlib
assert lib.OK
assert "bad" not in pathlib.Path("ignored/dist/app.txt").read_text()
assert "bad" not in pathlib.Path("ignored/settings").read_text()
assert not pathlib.Path(".env").exists() or "bad" not in pathlib.Path(".env").read_text()
"""
COMMANDS = {
    "build": "mkdir -p ignored/dist && cp src/app.txt ignored/dist/",
    "test": "ignored/env/bin/python t.py",
}


@seeds(1, 20)
def test_a_pass_survives_a_rerun(repo, mode, seed):
    chance, env = random.Random(f"{mode} {seed}"), Environment(repo.path / "ignored/env")
    declare(
        repo,
        *(f"{name}: {{command: [sh, -c, {line}]}}" for name, line in COMMANDS.items()),
        top="bind: content",
    )
    repo.write(".gitignore", "ignored/\n.env\n")
    repo.write("t.py", TEST)
    repo.commit()
    repo.sh("git checkout -qb broken; echo bad >src/app.txt; git commit -qam bad; git checkout -q main")

    def mend():
        env.install("lib", "1.0")
        repo.sh("git checkout -qf main; rm -f .env; echo good >ignored/settings; proofrun run-all")

    def word():
        return chance.choice(["good", "good too", "bad"])

    steps = [
        mend,
        mend,
        lambda: repo.write(
            chance.choice(["src/app.txt", ".env", "ignored/settings", "ignored/dist/app.txt"]), word()
        ),
        lambda: repo.write(chance.choice([".env", "ignored/settings", "ignored/unread"]), word()),
        lambda: env.install("lib", *chance.choice([("1.0", "OK = True"), ("2.0", "OK = False")])),
        lambda: env.remove("lib"),
        lambda: repo.sh(f"git checkout -qf {chance.choice(['main', 'broken'])}"),
        lambda: repo.sh(COMMANDS["build"]),
        lambda: shutil.rmtree(repo.path / "ignored/dist", ignore_errors=True),
        lambda: repo.proofrun("run", chance.choice(list(COMMANDS)), exits=None),
    ]
    statuses = Counter()
    for step in [mend, *chance.choices(steps, k=count(25, 150))]:
        step()
        now = {check["name"]: check["status"] for check in repo.json("report")["checks"]}
        statuses[now["test"]] += 1
        if now["test"] == "PASS":
            repo.sh(COMMANDS["test"])
        if now["build"] == "PASS":
            repo.sh("cmp src/app.txt ignored/dist/app.txt")
    assert statuses["PASS"]
    assert statuses["STALE"]
