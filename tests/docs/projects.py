"""For each page, the project in which its commands make sense."""

import json
import os
import shutil

import pytest

from tests.docs.manual import ROOT, blocks
from tests.fix.project import Shop
from tests.support import Repo, need

MEND = """text=$(sed 's/price + /price * /' "$1"); printf '%s\\n' "$text" > "$1\""""
AGENT = """cat > /dev/null
if [ -e tests/test_bug.py ]; then editor shop.py; else cp "$OUT/test_bug.py" tests/; fi
"""


def stand_in(name, script):
    """Puts a program in $OUT, which these tests have first on PATH."""
    path = Repo(os.environ["OUT"]).path / name
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def clone(path):
    """ProofRun's files as they are now."""
    for name in Repo(ROOT).sh("git -c safe.directory='*' ls-files -coz --exclude-standard").split("\0"):
        if not name.startswith("tests/") and (ROOT / name).is_file():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, path / name)
    return Repo(path)


def calculator(path):
    repo = Repo.empty(path)
    repo.write("pyproject.toml", '[tool.pytest.ini_options]\npythonpath = ["."]\n')
    repo.write("calc.py", "def add(a, b):\n    return a + b\n")
    repo.write("tests/test_calc.py", "import calc\n\n\ndef test_add():\n    assert calc.add(2, 3) == 5\n")
    repo.commit()
    return repo


def buggy_shop(path):
    shop = Shop.make(path)
    shop.write("pytest.ini", "[pytest]\npythonpath = .\n")
    shop.commit()
    stand_in("editor", MEND)
    return shop


def shop_with_a_bug_report(path):
    shop = buggy_shop(path)
    shop.write("bug.md", "Three items at 2 each cost 5.\n")
    shop.write(".proofrun.yml", "checks:\n  test:\n    command: [pytest]\n    required: true\n")
    shop.sh('mv tests/test_bug.py "$OUT"')
    shop.commit()
    stand_in("claude", AGENT)
    return shop


def shop_with_an_open_fix(path):
    shop = buggy_shop(path)
    shop.begin(suite=None)
    return shop


def with_notes_on_its_remote(path):
    repo = Repo.with_one_check(path)
    repo.green()
    repo.sh('git init -q --bare "$OUT/origin"; git remote add origin "$OUT/origin"')
    repo.sh("proofrun attest --notes; git push -q origin main refs/notes/proofrun")
    repo.sh("git update-ref -d refs/notes/proofrun")
    return repo


def with_an_untested_constant(path):
    pytest.importorskip("tree_sitter")
    repo = Repo.empty(path)
    repo.write("calc.py", "START = 1\nSTEP = 2\n")
    repo.write("test_calc.py", "import calc\n\nassert (calc.START, calc.STEP) == (5, 7)\n")
    repo.write(".proofrun.yml", "checks:\n  test:\n    command: [python, test_calc.py]\n")
    repo.commit()
    repo.write("calc.py", "START = 5\nSTEP = 7\nLIMIT = 3\n")
    return repo


def with_orders(path):
    duckdb = pytest.importorskip("duckdb")
    need("dbt")
    repo = Repo.empty(path)
    shutil.copytree(ROOT / "tests/canary/dbt_shop", path, dirs_exist_ok=True)
    repo.write("orders.csv", "amount\n5\n7\n")
    with duckdb.connect(repo.path / "warehouse.duckdb") as database:
        database.execute("create table stock as select * from (values (3), (4)) as rows(amount)")
    checks = {
        "validate": {"command": ["grep", "-qx", "7", "orders.csv"]},
        "dbt-tests": {"command": ["dbt", "build", "--select", "books"]},
    }
    repo.write(".proofrun.yml", json.dumps({"checks": checks}))
    repo.commit()
    return repo


def with_the_manuals_guards(path):
    repo = Repo.with_one_check(path)
    repo.write(".proofrun.yml", next(text for _, text in blocks("docs/guards.md", "yaml")))
    repo.write("orders.csv", "amount\n5\n7\n")
    repo.write("ping.sh", "exit 6\n")
    for host, tls in {"api": "on", "old": "off", "shop": "off", "www": "on"}.items():
        repo.write(f"hosts/{host}.yml", f"tls: {tls}\n")
    repo.commit()
    return repo
