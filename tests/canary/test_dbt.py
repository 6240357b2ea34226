"""`proofrun canary` on real dbt."""

import json
import shutil
from pathlib import Path

import duckdb
import pytest

from tests.support import Repo, need

SHOP = Path(__file__).with_name("dbt_shop")
ONLY_THE_PRICE = "--select +not_null_shelf_price --indirect-selection empty"
SOURCE = """
sources:
  - name: raw
    schema: main
    tables:
      - name: loans
        columns:
          - {name: reader, data_tests: [not_null]}
          - {name: loan_id, data_tests: [not_null]}
"""


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")
    monkeypatch.setenv("DO_NOT_TRACK", "1")

    def make(*command, folder="."):
        repo = Repo.empty(tmp_path / "repo")
        shutil.copytree(SHOP, repo.path / folder, dirs_exist_ok=True)
        repo.write(".gitignore", "*.duckdb\n*.wal\ntarget/\nlogs/\n")
        repo.write(".proofrun.yml", json.dumps({"checks": {"test": {"command": command}}}))
        repo.commit()
        return repo

    return make


def files_of(repo):
    files = (file for file in repo.path.rglob("*") if file.is_file() and ".git" not in file.parts)
    return {file: file.read_bytes() for file in files}


def hunt(repo, exits):
    before = files_of(repo)
    findings = repo.json("canary", "test", exits=exits)["findings"]
    assert files_of(repo) == before
    return findings


def test_the_dead_test_is_named_and_one_that_dbt_skips_is_given_its_chance(shop):
    need("dbt")
    findings = hunt(shop("dbt", "build", "--project-dir", "in here", folder="in here"), exits=1)
    assert findings["dead_tests"] == ["not_null_shelf_price"]
    assert findings["live_tests"] == ["not_null_books_book_id", "not_null_shelf_book_id"]
    assert len(findings["tried"]) == 1
    assert findings["found"] == 1 + sum(findings["skipped"].values())


def test_corruptions_reach_a_check_that_only_tests(shop, monkeypatch):
    need("dbt")
    monkeypatch.setenv("PROOFRUN_NO_BWRAP", "1")
    repo = shop("sh", "-c", "cd dbt && dbt test -s not_null_shelf_book_id", folder="dbt")
    repo.sh("cd dbt && dbt build")
    assert hunt(repo, exits=0)["live_tests"] == ["not_null_shelf_book_id"]


def test_sources_are_corrupted_in_an_ignored_database_as_far_as_its_constraints_allow(shop):
    need("dbt")
    repo = shop("dbt", "test", "-s", "source:raw")
    repo.write("models/sources.yml", SOURCE)
    with duckdb.connect(repo.path / "shop.duckdb") as database:
        database.execute("PRAGMA disable_checkpoint_on_shutdown")
        database.execute("CREATE TABLE loans (loan_id INT NOT NULL, reader TEXT)")
        database.execute("INSERT INTO loans VALUES (1, 'Ada'), (2, 'Bo')")
    findings = hunt(repo, exits=1)
    assert findings["live_tests"] == ["source_not_null_raw_loans_reader"]
    assert findings["dead_tests"] == ["source_not_null_raw_loans_loan_id"]


def test_an_error_in_a_model_is_no_catch(shop):
    need("dbt")
    repo = shop("dbt", "build", *ONLY_THE_PRICE.split())
    repo.write("seeds/books.csv", "price\n1\n2\n")
    repo.write(
        "models/schema.yml", "models: [{name: shelf, columns: [{name: price, data_tests: [not_null]}]}]"
    )
    repo.write(
        "models/shelf.sql",
        "{{ config(materialized='table') }}"
        "select coalesce(price, error('no')) as price from {{ ref('books') }}",
    )
    findings = hunt(repo, exits=1)
    assert {tried["outcome"] for tried in findings["tried"]} == {"broke the run"}
    assert findings["dead_tests"] == ["not_null_shelf_price"]


def test_a_model_that_writes_outside_the_copy_is_never_run(shop, out):
    need("dbt")
    repo = shop("dbt", "build")
    repo.write(
        "models/export.sql", f"{{{{ config(materialized='external', location='{out}/a.csv') }}}} select 1"
    )
    assert "outside the scratch copy" in hunt(repo, exits=2)["problem"]
    assert not list(out.iterdir())


@pytest.mark.parametrize(
    "output",
    [
        "{type: duckdb, path: OUT/real.duckdb}",
        "{type: duckdb, path: ../real.duckdb}",
        "{type: duckdb, path: link/real.duckdb}",
        "{type: duckdb, path: \"{{ env_var('HOME') }}/real.duckdb\"}",
        "{type: duckdb, path: shop.duckdb, attach: [{path: OUT/real.duckdb}]}",
        "{type: duckdb, path: shop.duckdb, external_root: OUT}",
        "{type: sqlite, schema_directory: OUT}",
    ],
)
def test_a_database_outside_the_copy_is_refused_before_anything_runs(shop, out, output):
    repo = shop("sh", "-c", 'touch "$OUT/ran"; dbt build --target other')
    (repo.path / "link").symlink_to(out)
    other = output.replace("OUT", str(out))
    repo.write("profiles.yml", f"{(SHOP / 'profiles.yml').read_text()}    other: {other}\n")
    assert "outside the scratch copy" in hunt(repo, exits=2)["problem"]
    assert not list(out.iterdir())


def test_a_call_that_a_shell_variable_hides_is_refused(shop):
    assert "spell the call out" in hunt(shop("sh", "-c", "dbt build $OPTIONS"), exits=2)["problem"]


@pytest.mark.parametrize(
    ("script", "options"),
    [
        ("env -i PATH=$PATH sh inner.sh", []),
        ("python outer.py", ["--data", "seeds/books.csv"]),
        ("sh inner.sh && dbt test", []),
        ("python outer.py; dbt test", []),
    ],
)
def test_dbt_behind_other_programs_never_reaches_its_database(shop, out, script, options):
    need("dbt")
    repo = shop("sh", "check.sh")
    repo.write("check.sh", script)
    repo.write("inner.sh", "dbt build --target real")
    repo.write("outer.py", "import os\nos.system('sh inner.sh')\n")
    real = f"    real: {{type: duckdb, path: {out}/real.duckdb}}\n"
    repo.write("profiles.yml", (SHOP / "profiles.yml").read_text() + real)
    repo.commit()
    repo.write("load.py", "LIMIT = 1\n")
    assert "cannot be kept to the scratch copy" in repo.proofrun("canary", "test", *options, exits=2)
    assert not list(out.iterdir())
