"""A test that counts its calls of a function must not count the hooks' calls too."""

import pytest

from tests.support import need

PYTHON = """\
import os, unittest
from unittest.mock import patch


class T(unittest.TestCase):
    def test(self):
        with patch("os.path.abspath") as abspath, patch("os.getcwd") as cwd, patch("os.fsencode") as encode:
            open("data").close()
            open("ignored/data", "w").close()
        self.assertEqual([abspath.call_count, cwd.call_count, encode.call_count], [0, 0, 0])
"""
NODE = """\
const [assert, fs, path] = ["assert", "fs", "path"].map(require);
require("node:test")("calls", async (t) => {
  const spies = [t.mock.method(path, "resolve"), t.mock.method(process, "cwd")];
  fs.writeFileSync("ignored/data", fs.readFileSync("data"));
  assert.deepEqual(spies.map((spy) => spy.mock.callCount()), [0, 0]);
  fs.mkdirSync("ignored/gone");
  process.chdir("ignored/gone");
  fs.rmdirSync("../gone");
  assert.equal((await new Promise((done) => fs.readFile("data", done))).code, "ENOENT");
});
"""


@pytest.mark.parametrize(
    ("name", "text", "command"),
    [("test_it.py", PYTHON, "python -m unittest"), ("it.test.js", NODE, "node it.test.js")],
    ids=["python", "node"],
)
def test_the_hooks_call_nothing_that_a_test_has_replaced(repo, name, text, command):
    need(command.split()[0])
    repo.write(name, text)
    repo.write("data", "")
    repo.write("ignored/data", "")
    repo.write("check.sh", command)
    repo.configure("inputs: ['**', '!/other/']")  # so that the hooks report reads on any system
    repo.proofrun("run", "test")
    assert "PASS" in repo.proofrun("status")
