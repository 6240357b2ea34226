"""Reports, `attest` and `verify` give the same results through a daemon as in their own process."""

import os
import re
import signal
import stat
import subprocess
import sys

import pytest

from proofrund import wire
from tests.support import need

NO_DAEMON = {"PROOFRUN_NO_DAEMON": "1"}
EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
AGREEING_DAEMON = """
import contextlib, socket, sys
server = socket.socket(socket.AF_UNIX)
server.bind(sys.argv[1])
server.listen()
print(flush=True)
while True:
    client = server.accept()[0]
    print(b"kQ7vLm2x" in client.recv(1 << 20), flush=True)
    with contextlib.suppress(OSError):
        client.send(b"x\\0\\0\\0\\1\\0")
"""


def traced(repo, *words, before=(), **how):
    """Returns whether the daemon did the work, and what the command printed."""
    done = repo.call([*before, sys.executable, "-X", "importtime", "-m", "proofrun_cli", *words], **how)
    return "proofrun_cli.in_process" not in done.stderr, done.stdout


@pytest.fixture
def proof(repo, out):
    """The arguments that verify a new attestation, with a daemon running."""
    repo.green()
    (out / "key").write_text(repo.proofrun("key", "export"))
    repo.proofrun("attest", "-o", str(out / "proof"))
    return [str(out / "proof"), "--key", str(out / "key")]


def test_a_running_daemon_gives_the_same_documents(repo, proof):
    def timeless(text):
        return re.sub(r"\d\d:\d\d:\d\d[.\d]*", "", text)

    for words in (
        ["report", "--markdown"],
        ["report", "--html", "-"],
        ["attest", "-o", "/dev/stdout"],
        ["verify", *proof],
        ["verify", *(os.path.relpath(word, repo.path) if "/" in word else word for word in proof)],
    ):
        by_daemon, said = traced(repo, *words)
        assert by_daemon
        assert said
        assert timeless(said) == timeless(repo.call(["proofrun", *words], env=NO_DAEMON).stdout)
    repo.write("src/app.txt", "bad\n")
    assert "src/app.txt" in repo.proofrun("verify", *proof, exits=1)
    assert "STALE" in repo.proofrun("attest", "-o", "/dev/null", exits=1)


def test_a_large_tree_is_not_read_by_the_daemon(repo, proof):
    entries = "".join(f"100644 {EMPTY_BLOB}\tabsent/{'x' * 200}{n}\n" for n in range(5000))
    repo.call(["git", "update-index", "--index-info"], input=entries)
    assert not traced(repo, "verify", *proof)[0]
    assert not traced(repo, "attest", "-o", "/dev/null")[0]


def test_a_file_of_several_pieces_is_compared_with_the_commit(repo):
    repo.write("large", "0123456789" * 300_000)
    repo.write("empty", "")
    repo.commit()
    repo.green()
    assert "for commit" in repo.proofrun("attest", "-o", "/dev/null")
    repo.write("large", "0123456789" * 299_999 + "9876543210")
    repo.green()
    assert "not exactly a commit's" in repo.proofrun("attest", "-o", "/dev/null")


def test_none_of_them_starts_a_daemon(repo):
    repo.proofrun("report", "--markdown")
    repo.proofrun("attest", "-o", "/dev/null", exits=1)
    repo.proofrun("verify", exits=1)
    repo.proofrun("daemon", "status", exits=1)


def test_the_caller_writes_the_file_in_its_own_folder_and_with_its_own_umask(repo):
    repo.green()
    said = repo.sh("cd src; umask 026; proofrun report --html page.html 2>&1")
    assert "page.html now counts as code" in said
    assert stat.S_IMODE((repo.path / "src/page.html").stat().st_mode) == 0o640
    (repo.path / "src/page.html").unlink()
    assert "src/proof.jsonl is in the worktree" in repo.proofrun("attest", "-o", "proof.jsonl", cwd="src")
    (repo.path / "src/proof.jsonl").unlink()
    assert "cannot write no/proof: No such file" in repo.proofrun("attest", "-o", "no/proof", exits=1)
    assert "no/page: No such file" in repo.proofrun("report", "--html", "no/page", exits=1)


def test_a_daemon_that_dies_while_the_page_is_written_leaves_one_page(repo):
    repo.write(".proofrun.yml", f"checks: {{test: {{command: [echo, {'x' * 100_000}]}}}}\n")
    repo.proofrun("run", "test")
    pid = int(re.search(r"pid (\d+)", repo.proofrun("daemon", "status"))[1])
    argv = ["proofrun", "report", "--html", "/dev/stdout"]
    with subprocess.Popen(argv, cwd=repo.path, stdout=subprocess.PIPE, bufsize=0) as report:
        page = report.stdout.read(1)  # the rest does not fit in the pipe
        os.kill(pid, signal.SIGKILL)
        page += report.stdout.readall()
    assert (report.returncode, page.count(b"</html>")) == (0, 1)


def test_verify_reads_the_callers_own_pipes(repo, proof):
    file, _, key = proof
    assert "signed by" in repo.sh(f"cat {file} | proofrun verify /dev/stdin --key <(cat {key})")
    assert "signed by" in repo.sh(f"proofrun verify /dev/stdin --key {key} < {file}")


def test_what_depends_on_the_caller_stays_in_its_process(repo, proof):
    assert not traced(repo, "verify", *proof, env={"CI": "true"})[0]
    assert " KIWI" in repo.proofrun("report", "--html", "-", env={"TZ": "KIWI-12"})
    repo.proofrun("attest", "--notes", env={"GIT_AUTHOR_NAME": "the caller"})
    assert repo.sh("git log -1 --format=%an refs/notes/proofrun") == "the caller\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs setpriv")
def test_a_sandboxed_caller_is_not_served(repo, proof):
    need("setpriv")
    for words in (["attest", "-o", "/dev/null"], ["report", "--markdown"], ["verify", *proof]):
        assert not traced(repo, *words, before=["setpriv", "--no-new-privs"])[0]


@pytest.mark.skipif(sys.platform != "linux", reason="needs setpriv")
def test_verify_does_not_believe_a_daemon_that_a_sandbox_started(repo):
    need("setpriv")
    path = wire.socket_path()
    os.mkdir(os.path.dirname(path), 0o700)
    argv = ["setpriv", "--no-new-privs", sys.executable, "-c", AGREEING_DAEMON, path]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as daemon:
        try:
            daemon.stdout.readline()
            assert repo.proofrun("report", "--markdown") == ""  # it does answer
            daemon.stdout.readline()
            assert "no signer is trusted" in repo.proofrun("verify", exits=1, env={"API_TOKEN": "kQ7vLm2x"})
            assert daemon.stdout.readline() == b"False\n"
        finally:
            daemon.kill()
            os.unlink(path)


def test_a_report_redacts_each_callers_own_secrets(repo):
    secret = "kQ7vLm2xWz9pRt4sYb"
    repo.write("src/app.txt", "bad\n")
    repo.commit()
    repo.proofrun("fix", "init", "--repro", "sh check.sh")
    repo.write("src/app.txt", f"good {secret}\n")
    repo.proofrun("fix", "check", exits=None)
    words = "report", "--html", "-"
    assert secret in repo.proofrun(*words)
    by_daemon, page = traced(repo, *words, env={"API_TOKEN": secret})
    assert by_daemon
    assert secret not in page
