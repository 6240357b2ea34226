import socket
import sys

import pytest

from proofrund.kernel.log.keys import key_path, load_or_make_key
from proofrund.kernel.scratch.bubblewrap import SandboxUnavailableError
from tests.kernel.scratch.versions import copy_of, current, place, sh
from tests.support import need


def test_without_bubblewrap_nothing_runs(repo, monkeypatch):
    monkeypatch.setenv("PROOFRUN_NO_BWRAP", "1")
    with pytest.raises(SandboxUnavailableError, match="PROOFRUN_NO_BWRAP"), copy_of(repo, sandbox=True):
        pass


def test_commands_reach_no_key_and_no_server(repo, out):
    need("bwrap")
    load_or_make_key()
    with socket.create_server(("127.0.0.1", 0)) as server, copy_of(repo, sandbox=True) as copy:
        copy.become(current(repo), current(repo))
        (out / "private").touch()
        sh(copy, f"test ! -e {key_path().decode()}; test ! -e $OUT/private; test ! -w {sys.prefix}")
        connect = f"import socket; socket.create_connection({server.getsockname()})"
        assert "ConnectionRefused" in sh(copy, f'python -c "{connect}"', exits=1)
        sh(copy, f"touch made /tmp/made {copy.reports.decode()}/made; git log")
        assert (place(copy) / "made").exists()


@pytest.mark.parametrize(
    ("command", "name", "text", "said"),
    [
        ("pytest", "test_a.py", "def test_a(): pass", "1 passed"),
        ("node --test", "a.test.js", "require('node:test')('a', () => {})", "pass 1"),
        ("go test", "a_test.go", 'package a\nimport "testing"\nfunc TestA(t *testing.T) {}', "PASS"),
    ],
    ids=["pytest", "node", "go"],
)
def test_real_runners_work(repo, command, name, text, said):
    need("bwrap", command.split()[0])
    repo.write(name, text)
    repo.write("go.mod", "module a\n")
    with copy_of(repo, sandbox=True) as copy:
        copy.become(current(repo), current(repo))
        assert said in sh(copy, command)
