import pytest


def states(repo):
    return [task["state"] for task in repo.json("task", "list")["tasks"]]


@pytest.fixture
def planned(repo):
    assert repo.proofrun("task", "add", "ship it").startswith("1 ")
    return repo


def test_a_check_closes_a_task_while_it_passes_on_these_files(planned):
    assert "NOT RUN" in planned.proofrun("task", "done", "1", "--check", "test", exits=1)
    planned.green()
    planned.proofrun("task", "done", "1", "--check", "test")
    planned.commit()
    assert states(planned) == ["DONE"]
    planned.write("new", "")
    assert "REOPENED" in planned.proofrun("task", "list")
    planned.green()
    assert states(planned) == ["DONE"]
    planned.sh("sed -i 's/sh, check.sh/pwd/' .proofrun.yml")
    planned.green()
    assert states(planned) == ["REOPENED"]


def test_a_file_is_bound_by_content(planned):
    planned.proofrun("task", "done", "1", "--file", "app.txt", cwd="src")
    planned.sh("touch src/app.txt other")
    assert states(planned) == ["DONE"]
    planned.write("src/app.txt", "else")
    assert states(planned) == ["REOPENED"]


def test_only_a_verified_fix_closes_a_task(planned):
    planned.proofrun("fix", "init", "--repro", "grep better src/app.txt")
    assert "UNVERIFIED" in planned.proofrun("task", "done", "1", "--fix", exits=1)
    planned.write("src/app.txt", "good and better")
    planned.proofrun("fix", "check")
    planned.proofrun("task", "done", "1", "--fix")
    assert states(planned) == ["DONE"]
    planned.write("new", "")
    assert states(planned) == ["REOPENED"]


@pytest.mark.parametrize(
    "words",
    [
        "done 1",
        "done 1 --file missing",
        "done 1 --check nope",
        "done 9 --file check.sh",
        "skip 1",
        "skip 1 --reason=",
    ],
)
def test_a_word_closes_nothing(planned, words):
    planned.proofrun("task", *words.split(), exits=1)
    assert states(planned) == ["OPEN"]


def test_a_split_task_closes_with_its_parts(planned):
    planned.proofrun("task", "split", "1", "code", "docs \x1b[31m")
    assert "2, 3" in planned.proofrun("task", "skip", "1", "--reason", "no", exits=1)
    planned.proofrun("task", "done", "2", "--file", "src")
    assert states(planned) == ["OPEN", "DONE", "OPEN"]
    planned.proofrun("task", "skip", "3", "--reason", "there are none")
    assert states(planned) == ["DONE", "DONE", "SKIPPED"]
    assert "\x1b" not in planned.proofrun("task", "list") + planned.proofrun("log")


def test_reasons_and_evidence_need_no_flag_where_they_are_unambiguous(planned):
    planned.proofrun("task", "skip", "1", "not", "wanted")
    assert "(not wanted)" in planned.proofrun("task")
    planned.green()
    planned.proofrun("task", "done", "1", "test", "src/app.txt")
    assert "check test, file src/app.txt" in planned.proofrun("task", "list")
    planned.write("test", "")
    assert "--check or --file" in planned.proofrun("task", "done", "1", "test", exits=1)


def test_the_whole_worktree_can_be_evidence(repo):
    repo.sh("proofrun task add tidy; proofrun task done 1 .")
    assert "DONE" in repo.proofrun("task")
    repo.write("new", "")
    assert "REOPENED" in repo.proofrun("task")
