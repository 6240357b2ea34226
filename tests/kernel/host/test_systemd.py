import os
import shutil
import socket
import subprocess
import sys

import pytest

from proofrund.kernel.host import systemd
from tests.support import ROOT

pytestmark = pytest.mark.linux

ACTIVATED = """
import os
from proofrund.kernel.host.systemd import inherited_socket
listener = inherited_socket()
facts = listener.get_inheritable(), "LISTEN_FDS" in os.environ, inherited_socket()
listener.accept()[0].sendall(repr(facts).encode())
"""


def tool(name):
    return shutil.which(name) or pytest.skip(f"needs {name}")


def test_an_activated_process_serves_the_passed_socket_and_passes_it_no_further(tmp_path):
    path = str(tmp_path / "s")
    command = [tool("systemd-socket-activate"), "-l", path, sys.executable, "-c", ACTIVATED]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE) as process,
        socket.socket(socket.AF_UNIX) as client,
    ):
        try:
            assert b"Listening" in process.stderr.readline()
            client.connect(path)
            assert client.recv(100) == b"(False, False, None)"
        finally:
            process.kill()


def test_a_socket_meant_for_another_process_is_left_alone(monkeypatch):
    monkeypatch.setenv("LISTEN_PID", str(os.getppid()))
    monkeypatch.setenv("LISTEN_FDS", "1")
    assert systemd.inherited_socket() is None


@pytest.mark.parametrize("abstract", [False, True])
def test_a_notice_reaches_the_listener(abstract, tmp_path, monkeypatch):
    monkeypatch.setenv("NOTIFY_SOCKET", "@" * abstract + f"{tmp_path}/n")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind("\0" * abstract + f"{tmp_path}/n")
        systemd.notify("READY=1")
        assert listener.recv(100, socket.MSG_DONTWAIT) == b"READY=1"


def test_a_notice_that_nobody_hears_is_no_error(tmp_path, monkeypatch):
    monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "gone"))
    systemd.notify("READY=1")


def test_the_watchdog_applies_only_to_the_process_it_names(monkeypatch):
    monkeypatch.delenv("WATCHDOG_USEC", raising=False)
    monkeypatch.setenv("WATCHDOG_PID", str(os.getpid()))
    assert systemd.watchdog_seconds() is None
    monkeypatch.setenv("WATCHDOG_USEC", "1500000")
    assert systemd.watchdog_seconds() == 1.5
    monkeypatch.setenv("WATCHDOG_PID", str(os.getppid()))
    assert systemd.watchdog_seconds() is None


def test_the_shipped_units_are_the_generated_ones():
    shipped = {path.name: path.read_text() for path in ROOT.glob("systemd/proofrund.*")}
    generated = systemd.unit_texts(["/HOME/.local/bin/proofrund"])
    assert shipped == {name: text.replace("/HOME", "%h") for name, text in generated.items()}


def test_arguments_are_quoted_against_splitting_and_expansion():
    service = systemd.unit_texts(["/a b/$x", "-m", "5%h", "$HOME", '"\n', ""])["proofrund.service"]
    assert r'ExecStart="/a b/$x" -m "5%%h" "$$HOME" "\x22\x0a" ""' in service.splitlines()


@pytest.mark.parametrize("folder", ["bin", "caf\u00e9 100%h $HOME"])
def test_systemd_accepts_the_installed_units_and_finds_the_program(folder, tmp_path, monkeypatch):
    verify = [tool("systemd-analyze"), "--user", "--man=no", "--recursive-errors=no", "verify"]
    for name in ("XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    program = tmp_path / folder / "proofrund"
    program.parent.mkdir()
    program.touch(0o755)
    units = systemd.install_units([str(program), "two words"])
    assert units == [tmp_path / "systemd/user" / name for name in ("proofrund.service", "proofrund.socket")]
    subprocess.run([*verify, *units], check=True)
