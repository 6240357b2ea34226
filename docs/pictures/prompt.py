"""Photographs bash beside `proofrun watch`. From the repository's root: `python -m docs.pictures.prompt`."""

import io
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright
from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from tests.support import Repo, stop_daemon, until

COLUMNS = 64
CONFIG = """\
checks:
  test: {command: [sh, test.sh], inputs: [calc.py, test.sh]}
  docs: {command: [grep, -q, add, README.md], inputs: [README.md]}
"""
TEST = "python3 -Bc 'import calc, sys; n = calc.add(2, 3); n == 5 or sys.exit(f\"add(2, 3) gave {n}\")'\n"
BASHRC = r"""eval "$(proofrun shell-init bash)"
PS1='\[\e[36m\]\W\[\e[0m\] $PROOFRUN_PROMPT $ '
"""
STEPS = (("sed -i s/+/-/ calc.py", "STALE test $"), ("proofrun run test", "FAIL test $"))
PAGE = """<body style="margin: 0"><pre style="display: inline-block; margin: 0; padding: 18px 22px;
font: 15px/1.45 'DejaVu Sans Mono', monospace; color: {foreground}; background: {background}">{code}</pre>"""


def session(scratch: Path) -> list[str]:
    """What the shell's window and the table's show, with their colours."""
    repo = Repo.empty(scratch / "calc")
    repo.write(".proofrun.yml", CONFIG)
    repo.write("README.md", "add(a, b)\n")
    repo.write("calc.py", "def add(a, b):\n    return a + b\n")
    repo.write("test.sh", TEST)
    repo.sh("git add -A && git -c user.name=demo -c user.email=demo@example.invalid commit -qm start")
    repo.proofrun("run-all")
    (scratch / "bashrc").write_text(BASHRC)

    def tmux(*words: str) -> str:
        argv = ["tmux", "-S", str(scratch / "tmux"), "-f", os.devnull, *words]
        return subprocess.check_output(argv, cwd=repo.path, text=True)

    def enter(window: str, line: str, expected: str) -> None:
        tmux("send-keys", "-t", window, line, "Enter")
        until(lambda: expected in tmux("capture-pane", "-pt", window), expected)

    try:
        for window in ("shell", "table"):
            tmux("new-session", "-ds", window, "-x", str(COLUMNS), f"bash --rcfile {scratch}/bashrc")
            until(lambda window=window: "PASS $" in tmux("capture-pane", "-pt", window), "a prompt")
        enter("table", "proofrun watch", "took")
        for line, expected in STEPS:
            enter("shell", line, expected)
        until(lambda: "FAIL" in tmux("capture-pane", "-pt", "table"))
        return [tmux("capture-pane", "-pet", window).rstrip() for window in ("shell", "table")]
    finally:
        tmux("kill-server")


def photograph(windows: list[str]) -> None:
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    console.print(Text.from_ansi(f"\n\x1b[0;2m{'─' * COLUMNS}\x1b[0m\n".join(windows)), end="")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(device_scale_factor=2)
        page.set_content(console.export_html(theme=MONOKAI, inline_styles=True, code_format=PAGE))
        page.locator("pre").screenshot(path=Path(__file__).with_name("prompt.png"))


def main() -> None:
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        for name in [name for name in os.environ if name.startswith(("XDG_", "NO_COLOR"))]:
            del os.environ[name]
        os.environ.update(HOME=scratch, XDG_RUNTIME_DIR=scratch)
        try:
            photograph(session(Path(scratch)))
        finally:
            stop_daemon()


if __name__ == "__main__":
    main()
