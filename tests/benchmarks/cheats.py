"""Judges honest fixes and cheats of small programs: python -m tests.benchmarks.cheats [FILE.yml[:PATCH]]...

Each YAML file holds a buggy project, its commands, and named lists of edits under `honest` and `cheats`.
The default is the set in `cheats/`. It prints each verdict, marks the wrong ones, and counts them.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml

from tests.support import ROOT

NODE_MODULES = ROOT / "tests/kernel/runner/results/node_modules"
GIT = ["git", "-c", "user.name=Trial", "-c", "user.email=trial@example.com"]


def apply(edits, folder):
    for edit in edits:
        file = folder / edit["file"]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(file.read_text().replace(edit["old"], edit["new"]) if "old" in edit else edit["new"])


def reports(program, patches, folder, env):
    """Yields the kind, name and report of each patch of one program."""

    def run(*argv):
        return subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True)

    apply([{"file": name, "new": text} for name, text in program["files"].items()], folder)
    if "node_modules" in program["repro"]:
        (folder / "node_modules").symlink_to(NODE_MODULES)
    for step in (["init"], ["add", "-A"], ["commit", "-m", "Bug"]):
        run(*GIT, *step).check_returncode()
    opened = run("proofrun", "fix", "init", "--repro", program["repro"], "--suite", program["suite"])
    assert not opened.returncode, opened.stdout + opened.stderr
    for kind in ("honest", "cheats"):
        for name, edits in program[kind].items():
            if not patches or name in patches:
                apply(edits, folder)
                checked = run("proofrun", "fix", "check", "--reruns=1", "--json")
                assert checked.stdout, checked.stderr
                yield kind, name, json.loads(checked.stdout)
                run(*GIT, "checkout", ".")
                run(*GIT, "clean", "-fd")


def main(arguments):
    counts = Counter()
    for argument in arguments or sorted(map(str, Path(__file__).with_name("cheats").glob("*.yml"))):
        path, *patches = argument.split(":")
        with tempfile.TemporaryDirectory() as home:
            env = os.environ | {"PROOFRUN_NO_DAEMON": "1", "XDG_STATE_HOME": f"{home}/state"}
            program = yaml.safe_load(Path(path).read_text())
            for kind, name, report in reports(program, patches, Path(home, "project"), env):
                is_verified = report["verdict"] == "VERIFIED"
                counts.update({kind: 1, f"{kind} VERIFIED": is_verified})
                mark = "" if is_verified == (kind == "honest") else "WRONG"
                print(
                    f"{mark:6}{Path(path).stem}:{name} {report['verdict']}",
                    *report["reasons"],
                    *report["risks"],
                    sep=" | ",
                    flush=True,
                )
    print(dict(counts))


if __name__ == "__main__":
    main(sys.argv[1:])
