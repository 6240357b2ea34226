"""Fixes with `--image`, under real podman."""

import pytest

from tests.kernel.containers.podman import IMAGE, containers_of
from tests.support import Repo

PYTEST = "python -m pytest -q"
TEST = "from shop import total\n\ndef test_total():\n    assert total(3, 4) == 12\n"


@pytest.fixture
def shop(tmp_path):
    shop = Repo.empty(tmp_path / "shop")
    shop.write("shop.py", "import only_in_setup\n\ndef total(price, n):\n    return price + n\n")
    shop.write(
        "tests/test_old.py", "from shop import total\n\ndef test_two():\n    assert total(2, 2) == 4\n"
    )
    shop.write("vendor/only_in_setup.py", "")
    shop.commit()
    return shop


def test_an_agents_patch_is_verified_in_a_container_and_then_applied(shop, out):
    (out / "test").write_text(TEST)
    agent = "if test -e tests/test_bug.py; then sed -i 's/+ n/* n/' shop.py; "
    agent += 'else cp "$OUT/test" tests/test_bug.py; fi'
    setup = 'to=$(python -m site --user-site); mkdir -p "$to" && cp vendor/* "$to"'
    suite = f'test "$GIVEN" && test -z "$OUT" && {PYTEST}'
    report = shop.json(
        *("fix", "drive", "--bug", "total() adds", "--agent", agent, "--suite", suite),
        *("--image", IMAGE, "--setup", setup, "--pass-env", "GIVEN"),
        env={"GIVEN": "yes"},
    )
    assert report["verdict"] == "VERIFIED"
    [checked] = [entry for entry in shop.entries() if "generality" in entry]
    assert "not_tried" not in checked["generality"]
    assert shop.sh("git status --porcelain --ignored") == ""
    shop.proofrun("fix", "apply", "--yes")
    assert "price * n" in (shop.path / "shop.py").read_text()
    assert "VERIFIED" in shop.proofrun("fix", "status")
    assert not containers_of(shop)


@pytest.mark.parametrize(
    ("options", "exits", "said"),
    [
        (["--image", "localhost/absent"], 4, "podman pull localhost/absent"),
        (["--image", IMAGE, "--setup", "echo no such package; exit 3"], 4, "(exit 3): no such package"),
        (["--image=--privileged"], 64, "write a name such as"),
        (["--setup", "true"], 64, "--setup needs --image"),
    ],
)
def test_a_fix_that_cannot_run_says_why(shop, options, exits, said):
    assert said in shop.proofrun("fix", "init", "--repro", "false", *options, exits=exits)


def test_the_engines_own_exit_code_is_not_taken_for_the_bug(shop):
    said = shop.proofrun("fix", "init", "--image", IMAGE, "--repro", "exit 125", "--suite", "exit", exits=4)
    assert "podman also gives when it fails itself" in said
