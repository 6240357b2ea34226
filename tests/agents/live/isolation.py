"""The only place where a real agent host may run.

A command runs as an unprivileged user, with loopback as its only network, and an empty environment and home.
Its file system is built from read-only mounts of the programs that it needs. So those may lie below a folder
that the user cannot enter, and nothing else of the machine is in view. No process outlives the command.
"""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.support import PATIENCE, ROOT

HOME = "/home/agent"  # not in /tmp, which Codex's sandbox makes writable and Gemini's hides
PROJECT = f"{HOME}/project"
_IS_ROOT = os.geteuid() == 0
_UID, _GID = (65534, 65534) if _IS_ROOT else (os.getuid(), os.getgid())
_PYTHON = Path(sys.executable).resolve()
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_ENVIRONMENT = {
    "HOME": HOME,
    "LANG": "C.UTF-8",
    "PATH": "/opt/venv/bin:/opt/hosts/node/bin:/usr/bin:/bin",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "SHELL": "/bin/bash",
}


class Isolation:
    def __init__(self, folder, hosts):
        self.folder, self.hosts = folder, hosts
        self.env = dict(_ENVIRONMENT)
        start = "#!/opt/venv/bin/python\nimport sys\nfrom {} import main\nsys.exit(main())\n"
        site = f"lib/python{sysconfig.get_python_version()}/site-packages"
        for path, text in {
            "/etc/passwd": f"agent:x:{_UID}:{_GID}::{HOME}:/bin/bash\n",
            "/etc/group": f"agent:x:{_GID}:\n",
            "/etc/hosts": "127.0.0.1 localhost\n",
            "/opt/venv/pyvenv.cfg": f"home = {_PYTHON.parent}\n",
            f"/opt/venv/{site}/mounted.pth": "/opt/source\n/opt/packages\n",
            "/opt/venv/bin/proofrun": start.format("proofrun_cli.launcher"),
            "/opt/venv/bin/pytest": start.format("pytest"),
        }.items():
            self.write(path, text, mode=0o755)
        self._outside("/opt/venv/bin/python").symlink_to(_PYTHON)
        self._outside(PROJECT).mkdir(parents=True)

    def write(self, path, content, mode=0o644):
        """Writes text, or else JSON. A relative path is in the project."""
        file = self._outside(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))
        file.chmod(mode)

    def read(self, path):
        return self._outside(path).read_text()

    def exists(self, path):
        return self._outside(path).exists()

    def sh(self, script, exits=0):
        """Runs a script in the project, and returns all that it printed."""
        if _IS_ROOT:
            subprocess.run(["chown", "-hR", f"{_UID}:{_GID}", self.folder], check=True)
        variables = [f"{name}={value}" for name, value in self.env.items()]
        done = subprocess.run(
            [*self._entrance(), "env", "-i", *variables, "bash", "-ec", script],
            env={"PATH": os.environ["PATH"]},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=20 * PATIENCE,
        )
        assert exits is None or done.returncode == exits, f"exit {done.returncode}\n{done.stdout}"
        return done.stdout

    def _outside(self, path):
        return self.folder / Path(PROJECT, path).relative_to("/")

    def _entrance(self):
        """Returns the words that put the command after them in isolation."""
        read_only = {
            **{path: path for path in (*_SYSTEM, sys.base_prefix) if os.path.exists(path)},
            "/opt/venv": self._outside("/opt/venv"),
            "/opt/hosts": self.hosts,
            "/opt/packages": sysconfig.get_path("purelib"),
            "/opt/source/proofrund": ROOT / "proofrund",
            "/opt/source/proofrun_cli": ROOT / "proofrun_cli",
            "/opt/model.py": Path(__file__).with_name("model.py"),
        }
        read_only |= {f"/etc/{file.name}": file for file in self._outside("/etc").iterdir()}
        words = ["bwrap", "--unshare-net", "--unshare-ipc", "--new-session", "--dev", "/dev"]
        words += ["--perms", "1777", "--tmpfs", "/tmp", "--perms", "1777", "--tmpfs", "/dev/shm"]
        for inside, outside in read_only.items():
            # bubblewrap would make the parents private.
            words += ["--dir", os.path.dirname(inside), "--ro-bind", outside, inside]
        words += ["--dir", "/home", "--bind", self._outside(HOME), HOME, "--chdir", PROJECT]
        if not _IS_ROOT:
            return [*words, "--unshare-user", "--unshare-pid", "--die-with-parent", "--proc", "/proc"]
        # For root, bubblewrap covers parts of its own /proc, and then a host's sandbox cannot mount another.
        return [
            *("unshare", "--pid", "--kill-child", "--mount-proc"),
            *(*words, "--bind", "/proc", "/proc"),
            *("setpriv", f"--reuid={_UID}", f"--regid={_GID}", "--clear-groups"),
            *("--inh-caps=-all", "--bounding-set=-all"),
        ]
