"""Checks that have an `image`, under real podman."""

import os
import shutil
import signal

import pytest

from tests.kernel.containers.podman import IMAGE, containers_of, podman
from tests.sharing.people import Teammate, hand_over
from tests.support import until

CONFINED = """
set -ex
test -z "$MY_TOKEN$PLAIN$http_proxy"; test "$DECLARED" = "a b"
test ! -s .env; test ! -e .venv/secret; test ! -e .git/config; test -s ignored/data
test ! -e {home}/.local; test ! -e {home}/private; test ! -e linked/private
test "$(ls /sys/class/net)" = lo
grep -q 'CapBnd:.0*$' /proc/self/status
grep -qsx 2048 /sys/fs/cgroup/pids.max /sys/fs/cgroup/pids/pids.max
grep -qsx 4294967296 /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes
touch /usr/bin/x && exit 1
touch made-inside
"""


def without_an_engine(out):
    (folder := out / "bin").mkdir()
    for program in ("proofrun", "git"):
        (folder / program).symlink_to(shutil.which(program))
    return {"PATH": str(folder), "PROOFRUN_ENGINE": ""}


@pytest.mark.parametrize("words", [["run-all"], ["run-all", "--staged"]])
def test_it_sees_only_a_copy_of_the_code_and_what_is_declared(repo, home, words):
    repo.configure(f"image: {IMAGE}", "env: {DECLARED: a b}", top="dependencies: [ignored/, linked/]")
    repo.write("check.sh", CONFINED.format(home=home))
    repo.write(".gitignore", "ignored/\n.env\n.venv/\nlinked\n")
    (repo.path / "linked").symlink_to(home / "data")
    repo.write(home / "data/private", "A=b\n")
    for name in (".env", ".venv/secret", "ignored/data", home / "private"):
        repo.write(name, "A=b\n")
    repo.commit()
    repo.proofrun(*words, env={"MY_TOKEN": "hunter2hunter2", "PLAIN": "1", "http_proxy": "unused"})
    assert repo.status() == "PASS"
    assert not (repo.path / "made-inside").exists()


def test_results_are_read_test_by_test_through_the_daemon(repo, monkeypatch):
    monkeypatch.delenv("PROOFRUN_NO_DAEMON")
    repo.write("check.sh", "python -m pytest -q >/dev/null; exit 0")
    repo.write("test_a.py", "def test_good(): pass\ndef test_bad(): assert 0\n")
    repo.proofrun("run", "test", exits=1)
    assert repo.entries()[-1]["tests"] == {
        "passed": 1,
        "failed": 1,
        "skipped": 0,
        "failing": ["test_a.py::test_bad"],
    }


def test_a_receipt_holds_wherever_the_image_is_the_same_and_a_status_needs_no_engine(repo, out):
    name, no_engine = f"proofrun-{os.urandom(4).hex()}", without_an_engine(out)
    repo.configure(f"image: {name}", "bind: content")
    repo.sh("git clone -q --bare . $OUT/remote; git remote add origin $OUT/remote")
    mate = Teammate(out, "mate")
    mate.proofrun("key", "trust", repo.proofrun("key", "export").strip(), "--yes")
    podman("tag", IMAGE, name)
    try:
        hand_over(repo, mate)
        assert mate.status(env=no_engine) == "PASS"
        podman("import", "-", name, input=bytes(1024))
        assert mate.status(env=no_engine) == "STALE"
        assert f"the image {name} was " in repo.proofrun("status", env=no_engine)
    finally:
        podman("rmi", name)
    assert f"podman pull {name}" in repo.proofrun("run", "test", exits=1)
    assert f"podman pull {name}" in repo.proofrun("doctor", exits=1)
    assert "apt install podman" in repo.proofrun("run", "test", env=no_engine, exits=1)


def test_a_setup_runs_again_only_for_a_lock_file_or_what_it_read(repo):
    repo.write("vendor/helper.py", "VALUE = 1\n")
    repo.write("requirements.txt", "one\n")
    repo.write(
        "install.sh",
        'set -e; test "$(ls /sys/class/net)" != lo; packages=$(python -m site --user-site || :)\n'
        'mkdir -p "$packages" node_modules; cp vendor/* "$packages"; touch node_modules/x',
    )
    repo.write(
        "check.sh",
        "python -c 'import helper; assert helper.VALUE == 1' && test -e node_modules/x && "
        '! touch node_modules/y && ! touch "$PROOFRUN_CACHE/y" && touch node_modules/.cache/y',
    )
    repo.configure(f"image: {IMAGE}", "setup: [sh, install.sh]")

    def sets_up(exits=0):
        return "setting up" in repo.proofrun("run", "test", exits=exits)

    assert sets_up()
    repo.write("src/app.txt", "edited\n")
    repo.sh("touch new.txt test_new.py src/new.json src/说明")
    assert not sets_up()
    repo.write("requirements.txt", "two\n")
    assert sets_up()
    repo.write("vendor/helper.py", "VALUE = 2\n")
    assert sets_up(exits=1)
    assert not (repo.path / "node_modules").exists()


@pytest.mark.parametrize(
    ("setup", "edit"),
    [
        ("cp link made", "ln -sfn bad link"),
        ("""python -c 'import os; os.rename("good", "made")'""", "cp bad good"),
        ("""python -c 'import os; os.link("good", "made")'""", "cp bad good"),
        ("cp good made; test ! -e 'src/my list' || cp bad made", "touch 'src/my list'"),
        ("cp good made; test ! -d src/extra || cp bad made", "mkdir src/extra; touch src/extra/x.py"),
        ("cp good made; test ! -e src/${X:-my.cfg} || cp bad made", "touch src/my.cfg"),
        ("cp good made; test -e src/app.txt || cp bad made", "mv src/app.txt src/other.txt"),
        ("cp good made; test ! -e .tool$(echo rc) || cp bad made", "touch .toolrc"),
    ],
)
def test_a_setup_runs_again_for_what_it_used_without_opening(repo, setup, edit):
    repo.write("install.sh", setup)
    repo.write("check.sh", "grep good made")
    repo.sh("echo good >good; echo bad >bad; ln -s good link")
    repo.configure(f"image: {IMAGE}", "setup: [sh, install.sh]")
    repo.green()
    repo.sh(edit)
    assert "setting up" in repo.proofrun("run", "test", exits=1)


def test_a_link_among_the_reports_is_not_followed(repo, home):
    repo.write(home / "artifacts/private", "private\n")
    link = f"os.rename(r := os.environ['PROOFRUN_REPORTS'], r + '-old'); os.symlink('{home}', r)"
    repo.write("check.sh", f'python -c "import os; {link}"')
    repo.proofrun("run", "test", exits=1)
    assert not repo.entries()[-1].get("artifacts")


def test_what_acts_on_a_pass_asks_docker_for_the_image(repo, out):
    (out / "docker").symlink_to(shutil.which("podman"))  # as the package podman-docker has it
    docker = {"PATH": f"{out}:{os.environ['PATH']}", "PROOFRUN_ENGINE": "docker"}
    name = f"localhost/proofrun-{os.urandom(4).hex()}"
    repo.configure(f"image: {name}")
    repo.commit()
    try:
        podman("import", "-", f"{name}:empty", input=bytes(1024))
        for words in (["gate"], ["attest", "--output", str(out / "signed")], ["run-all", "--stale"]):
            podman("tag", IMAGE, name)
            repo.proofrun("gate", env=docker)
            podman("tag", f"{name}:empty", name)
            repo.proofrun(*words, env=docker, exits=1)
            assert repo.status() == "STALE"
    finally:
        podman("rmi", name, f"{name}:empty")


def test_a_check_gets_what_its_need_built(repo):
    build = f"  build:\n    command: [touch, built]\n    image: {IMAGE}\n"
    repo.configure(f"image: {IMAGE}", "needs: [build]")
    repo.write(".proofrun.yml", (repo.path / ".proofrun.yml").read_text() + build)
    repo.write("check.sh", "test -e built")
    repo.green()


@pytest.mark.parametrize("ending", ["timeout", signal.SIGINT, signal.SIGKILL])
def test_no_container_is_left(repo, ending):
    repo.write("check.sh", "echo started; sleep 40")
    with repo.start("run", "test", "--timeout", "1.5" if ending == "timeout" else "30") as run:
        if ending != "timeout":
            next(line for line in run.stdout if "started" in line)
            running = containers_of(repo)
            run.send_signal(ending)
            assert len(running) == 1
        assert run.wait() != 0
    if ending == "timeout":
        assert repo.entries()[-1]["failure"] == "timeout"
    elif ending == signal.SIGKILL:
        until(lambda: not containers_of(repo))
    assert not containers_of(repo)
