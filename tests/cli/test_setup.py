import re
from pathlib import Path

from proofrund.kernel.log.keys import key_path
from tests.support import Repo


def test_init_makes_a_private_key_outside_the_repository_and_keeps_it(tmp_path, home):
    Repo.empty(tmp_path / "one").sh("umask 0; proofrun init")
    key = Path(key_path().decode())
    seed = key.read_text()
    assert key.is_relative_to(home)
    assert key.stat().st_mode & 0o777 == 0o600
    Repo.empty(tmp_path / "two").proofrun("init")
    assert key.read_text() == seed


def test_the_demo_of_a_fix_catches_the_cheat_and_verifies_the_real_one(tmp_path):
    cheat, real = Repo(tmp_path).proofrun("demo", "fix").split("# The cheat was caught")
    assert "the fix works only for" in cheat
    assert "\nVERIFIED\n" in real


def test_the_demo_shows_each_status_and_makes_no_key_for_the_user(tmp_path):
    said = Repo(tmp_path).proofrun("demo")
    assert re.findall(r"^test +(NOT RUN|[A-Z]+)", said, re.MULTILINE) == ["NOT RUN", "PASS", "STALE", "FAIL"]
    assert not Path(key_path().decode()).exists()
