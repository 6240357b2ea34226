"""Photographs the VS Code extension. From the repository's root: `python -m docs.pictures.status_bar`."""

import os
import tempfile
from pathlib import Path

from tests.cli.editors import code_server
from tests.support import Repo, stop_daemon

CONFIG = """\
checks:
  test: {command: [sh, test.sh]}
  docs: {command: [grep, -q, add, README.md], inputs: [README.md]}
"""


def photograph(vsix: Path, scratch: Path) -> None:
    repo = Repo.empty(scratch / "calc")
    repo.write(".proofrun.yml", CONFIG)
    repo.write("README.md", "add(a, b)\n")
    repo.write("test.sh", "python3 calc.py\n")
    repo.write("calc.py", "def add(a, b):\n    return a + b\n")
    repo.sh("git add -A && git -c user.name=demo -c user.email=demo@example.invalid commit -qm start")
    repo.proofrun("run-all")
    repo.write("calc.py", "def add(a, b):\n    return b + a\n")
    with code_server.window_on(repo.path, vsix, scratch, scale=2) as window:
        window.shows("STALE test")
        tooltip = window.tooltip().bounding_box()
        top = tooltip["y"] - 12
        width = tooltip["x"] + tooltip["width"] + 60
        clip = {"x": 0, "y": top, "width": width, "height": window.page.viewport_size["height"] - top}
        path = Path(__file__).with_name("status-bar.png")
        window.page.screenshot(path=path, clip=clip, animations="disabled")


def main() -> None:
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        vsix = code_server.package(Path(scratch))
        for name in [name for name in os.environ if name.startswith("XDG_")]:
            del os.environ[name]
        os.environ.update(HOME=scratch, XDG_RUNTIME_DIR=scratch)
        try:
            photograph(vsix, Path(scratch))
        finally:
            stop_daemon()


if __name__ == "__main__":
    main()
