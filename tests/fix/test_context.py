"""A verdict holds only in the context of its runs."""

import json

import pytest

from tests.fix.project import BUG_TEST, PYTEST, REPRO

MEND = "sed -i 's/price + n/price * n/' shop.py"
SWITCH = (
    "import os\n\nif os.path.exists('{0}') and 'on' in open('{0}').read():\n    shop.total = lambda *_: {1}\n"
)


def install(shop, version):
    shop.sh("rm -rf ignored/site-packages")
    shop.write(f"ignored/site-packages/lib-{version}.dist-info/METADATA", f"Name: lib\nVersion: {version}\n")


def with_switch(shop, path, total):
    """While the ignored file says "on", the repro's test sees this total."""
    shop.write(".gitignore", "__pycache__/\nignored/\n.env\n")
    shop.write("tests/test_bug.py", BUG_TEST + SWITCH.format(path, total))
    shop.write(path, "off")
    shop.commit()


@pytest.mark.parametrize("options", [(), ("--base", "HEAD")])
def test_a_changed_package_makes_the_verdict_stale_until_it_is_put_back(shop, tmp_path, options):
    install(shop, "1.0")
    shop.begin(*options, repro=f"PYTHONPATH=$PYTHONPATH:ignored/site-packages {REPRO}")
    shop.mend()
    assert "outdated" not in shop.expect("VERIFIED")
    install(shop, "2.0")
    assert "lib 1.0 -> 2.0" in shop.proofrun("fix", "status", exits=3)
    assert "lib 1.0 -> 2.0" in shop.proofrun("status")
    assert "fix STALE" in shop.proofrun("prompt")
    assert "lib 1.0 -> 2.0" in shop.proofrun("fix", "deliver", exits=4)
    shop.proofrun("fix", "export", str(tmp_path / "package"))
    assert "STALE" in shop.proofrun("fix", "validate", str(tmp_path / "package"))
    report = shop.json("fix", "status", exits=3)
    del report["outdated"]
    shop.proofrun("fix", "validate", "-", input=json.dumps(report), exits=3)
    install(shop, "1.0")
    shop.commit()
    shop.proofrun("fix", "status")


@pytest.mark.parametrize("path", [".env", "ignored/switch"])
def test_each_context_keeps_its_own_verdict_and_is_not_flaky(shop, path):
    with_switch(shop, path, total=0)
    shop.begin()
    shop.mend()
    shop.write(path, "on")
    shop.expect("FAILED")
    shop.write(path, "off")
    assert f"{path} changed" in shop.proofrun("fix", "status", exits=3)
    shop.expect("VERIFIED")
    shop.write(path, "on")
    shop.proofrun("fix", "status", exits=1)


def test_a_change_of_context_does_not_pass_for_the_fix(shop):
    with_switch(shop, "ignored/switch", total=6)
    shop.begin()
    shop.write("ignored/switch", "on")
    shop.edit("shop.py", "price + n", "n + price")
    shop.expect("UNVERIFIED", "since the baseline, ignored/switch changed")


def test_a_revert_rules_out_a_change_that_the_copy_has_too(shop):
    with_switch(shop, ".env", total=6)
    shop.begin()
    shop.write(".env", "still off")
    shop.mend()
    assert "since the baseline, .env changed" in shop.expect("VERIFIED")["risks"]
    shop.expect("UNVERIFIED", ".env changed", "--no-revert")


def test_a_bug_that_needs_another_context_gets_a_new_baseline(shop):
    with_switch(shop, ".env", total=6)
    shop.write(".env", "on")
    shop.begin(exits=3)
    shop.write(".env", "off")
    shop.mend()
    shop.expect("VERIFIED")


@pytest.mark.parametrize("outputs", ["", ", outputs: [ignored/]"])
def test_what_a_needed_check_builds_is_no_part_of_the_context(shop, outputs):
    shop.write("tests/test_bug.py", BUG_TEST.replace("import shop", "from ignored import shop"))
    shop.write(
        ".proofrun.yml",
        f"checks:\n  build: {{command: [sh, -c, 'mkdir -p ignored; cp shop.py ignored']{outputs}}}\n"
        f"  test: {{command: [{', '.join(PYTEST.split())}], needs: [build], required: true}}\n",
    )
    shop.commit()
    shop.begin(suite=None)  # the repro is narrower than the check
    shop.edit("shop.py", "price + n", "(price * n)")  # Python tells a quick rebuild only by its size
    assert not shop.expect("VERIFIED")["risks"]
    shop.sh("rm -r ignored")
    shop.proofrun("fix", "status")


def test_an_agents_patch_is_not_applied_in_another_context(shop):
    with_switch(shop, ".env", total=0)
    rest = f"{PYTEST} tests/test_rest.py"
    shop.proofrun("fix", "drive", "--bug", "adds", "--agent", MEND, "--repro", REPRO, "--suite", rest)
    shop.write(".env", "on")
    assert ".env changed" in shop.proofrun("fix", "apply", "--yes", exits=4)
    shop.write(".env", "off")
    shop.proofrun("fix", "apply", "--yes")
    shop.proofrun("fix", "status")


def test_generated_python_does_not_run_from_stale_bytecode(shop, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    shop.write(".gitignore", "__pycache__/\nmade/\n")
    shop.write("template.py", "def double(n):\n    return n + 2\n")
    shop.commit()
    build = "mkdir -p made/a && cp template.py made/a/gen.py && touch -t 202001010000 made/a/gen.py"
    shop.begin(
        repro=f"{build} && python -c 'from made.a import gen; assert gen.double(3) == 6'", suite="true"
    )
    shop.edit("template.py", "+", "*")
    shop.expect("VERIFIED")
