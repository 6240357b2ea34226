import re
import sys

import pytest


def test_a_sound_set_up_has_every_topic_ok(repo):
    repo.green()
    assert set(re.findall(r"(?m)^ok +(\w+)", repo.proofrun("doctor"))) >= {"daemon", "key", "log", "config"}


@pytest.mark.parametrize(
    ("damage", "topic", "remedy"),
    [
        ("sed -i s/check.sh/chock.sh/ .git/proofrun/log.jsonl", "log", "sets it aside"),
        ('chmod 644 "$(find $HOME -name signing.key)"', "key", "chmod 600"),
        ('echo junk > "$(find $HOME -name signing.key)"', "key", "restore it"),
        ("sed -i s/required/requried/ .proofrun.yml", "config", "required"),
        ("echo '    inputs: [src/, scr/]' >> .proofrun.yml", "config", "scr/"),
        ("rm -rf .git", "git", "git init"),
    ],
)
def test_each_problem_comes_with_its_remedy(repo, damage, topic, remedy):
    repo.green()
    repo.sh(damage)
    said = repo.proofrun("doctor", exits=1)
    assert f"problem {topic}" in said
    assert remedy in said


def test_it_explains_a_sweeping_feed_and_an_auto_check_that_does_not_run(repo):
    repo.configure("auto: true")
    said = repo.proofrun("doctor", env={"PROOFRUN_WATCHER": "watchfiles"})
    assert "chosen by PROOFRUN_WATCHER" in said
    assert "proofrun allow" in said


def test_it_names_a_script_that_imports_re(repo, out):
    for imports, is_named in (("", False), ("import re\n", True)):
        (out / "proofrun").write_text(f"#!{sys.executable}\n{imports}from proofrun_cli import __main__\n")
        (out / "proofrun").chmod(0o755)
        assert (f"{out}/proofrun imports `re`" in repo.call([out / "proofrun", "doctor"]).stdout) == is_named
