import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from tests.cli.editors.processes import start_a_check_that_hangs, watches_below
from tests.support import PATIENCE, ROOT, Repo, is_running, need, until

HERE = Path(__file__).parent
STATUS_LINE = "%{%v:lua.require'proofrun'.statusline()%}"


class Neovim:
    def __init__(self, folder):
        plugin = ROOT / "editors/neovim"
        options = ["--headless", "--clean", "-n", "--cmd", f"set runtimepath+={plugin} hidden"]
        self.process = subprocess.Popen(
            ["nvim", *options, "-S", HERE / "driver.lua"],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def lua(self, expression):
        print(expression, file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline())
        assert (reply["ok"], reply["error"]) == (True, ""), reply
        return reply.get("value")

    def do(self, command):
        self.lua(f"vim.cmd([==[{command}]==])")

    def status_line(self):
        return self.lua(f"vim.api.nvim_eval_statusline([[{STATUS_LINE}]], {{}}).str")

    def shows(self, text):
        until(lambda: self.status_line() == text, f"{text!r} in the status line")

    def quit(self):
        self.process.communicate("vim.cmd('qall!')\n", timeout=PATIENCE)


@pytest.fixture
def nvim(repo):
    need("nvim")
    editor = Neovim(repo.path)
    editor.do("edit src/app.txt")
    yield editor
    if editor.process.poll() is None:
        editor.quit()


def test_the_status_line_goes_through_pass_unsaved_and_stale(repo, nvim):
    nvim.shows("NOT RUN test")
    nvim.do("ProofRun")
    nvim.shows("PASS")
    assert nvim.lua("require('proofrun').highlight()") == "ProofRunPass"
    nvim.do("normal! Aer")
    nvim.shows("PASS (unsaved)")
    assert nvim.lua("require('proofrun').highlight()") == "ProofRunUnknown"
    nvim.do("edit check.sh")
    nvim.shows("PASS (unsaved)")
    nvim.do("wall")
    nvim.shows("STALE test")


def test_a_check_with_an_odd_name_can_be_completed_and_run(repo, nvim):
    name = '%f%{1+1},"x"'
    repo.write(".proofrun.yml", json.dumps({"checks": {name: {"command": ["false"]}}}))
    nvim.shows("NOT RUN")
    assert nvim.lua("vim.fn.getcompletion('ProofRun ', 'cmdline')") == [name]
    nvim.do(f"ProofRun {name}")
    nvim.shows("FAIL")


def test_a_summary_stays_text_even_if_it_arrives_in_pieces(out, nvim):
    line = json.dumps({"state": "FAIL", "summary": "FAIL %f%{1+1}", "checks": []})
    (out / "fake").write_text(
        f"#!/bin/sh\nprintf %s '{line[:9]}'; sleep 0.1; echo '{line[9:]}'; exec sleep 300\n"
    )
    (out / "fake").chmod(0o755)
    nvim.do(f"let g:proofrun_executable = '{out}/fake'")
    nvim.shows("FAIL %f%{1+1}")


def test_each_buffer_shows_its_own_project(repo, nvim, tmp_path):
    repo.write("sub/.proofrun.yml", "checks: {inner: {command: ['true']}}")
    repo.green()
    nvim.do("edit sub/new/file.txt")
    nvim.shows("NOT RUN inner")
    nvim.do(f"edit {tmp_path}/outside.txt | normal! ix")
    assert nvim.status_line() == ""
    nvim.do(f"edit {Repo.with_one_check(tmp_path / 'repo2').path}/check.sh | normal! ix")
    nvim.shows("NOT RUN test (unsaved)")
    nvim.do("edit src/app.txt")
    nvim.shows("PASS")


def test_a_project_with_no_buffer_left_is_no_longer_watched(repo, nvim):
    repo.write("sub/.proofrun.yml", "checks: {inner: {command: ['true']}}")
    nvim.do("edit sub/.proofrun.yml")
    nvim.shows("NOT RUN inner")
    [watch] = watches_below(nvim.process.pid)
    nvim.do("bdelete")
    until(lambda: not is_running(watch), "the watch to end")


def test_a_dead_watch_shows_unknown_until_it_can_be_restarted(repo, nvim):
    repo.green()
    nvim.shows("PASS")
    nvim.do("let g:proofrun_executable = '/no/such/program'")
    [watch] = watches_below(nvim.process.pid)
    os.kill(watch, signal.SIGKILL)
    nvim.shows("unknown")
    until(lambda: "cannot start" in nvim.lua("require('proofrun').status().problem"))
    nvim.do(f"let g:proofrun_executable = '{shutil.which('proofrun')}'")
    nvim.shows("PASS")


@pytest.mark.parametrize("ending", ["quit", "killed"])
def test_nothing_outlives_the_editor(repo, out, nvim, ending):
    nvim.shows("NOT RUN test")
    [watch] = watches_below(nvim.process.pid)
    check = start_a_check_that_hangs(repo, out, lambda: nvim.do("ProofRun"))
    if ending == "quit":
        nvim.quit()
    else:
        nvim.process.kill()
        nvim.process.communicate()
    until(lambda: not is_running(watch) and not is_running(check), "the watch and the check to end")
