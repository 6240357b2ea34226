import os
import shutil

import pytest

from proofrund.fix.evidence import patches
from proofrund.fix.signed_reports import open_fix
from tests.fix.evidence.steps import begin, exported, mend_and_check, project_of
from tests.support import IS_LINUX, Repo

BEFORE = r"""
printf 'one\r\ntwo\r\n' > crlf; printf 'no end' > unended; printf '\0\1\2' > binary; echo x > tool
echo gone > gone; : > empty-gone; ln -s tool link; echo file > to-link; echo file > to-folder
mkdir to-file; echo inner > to-file/inner; printf 'caf\xe9\n' > latin
"""
AFTER = r"""
printf 'one\r\n2 \r\n' > crlf; printf 'still no end' > unended; printf '\0\3' > binary; chmod +x tool
rm -r gone empty-gone link to-link to-folder to-file; : > empty-new; ln -s nowhere link; ln -s tool to-link
mkdir to-folder; echo inner > to-folder/inner; echo file > to-file; printf 'th\xe9\n' > latin
for name in 'a b' 'q"uo\te' $'new\nline' "$ODD" 'é' '-dash' ':(glob)*'; do
  echo 'diff --git a/x b/x' > "./$name"
done
seq 100000 > huge; echo data > tests/data.txt
"""


def contents(root):
    return {
        path.relative_to(root): path.readlink()
        if path.is_symlink()
        else (path.read_bytes(), os.access(path, os.X_OK))
        for path in root.rglob("*")
        if ".git" not in path.parts and (path.is_symlink() or path.is_file())
    }


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_a_patch_applies_exactly_whatever_the_files_and_settings(buggy, out, object_format):
    buggy.sh(f"rm -rf .git; git init -q --object-format={object_format}; {BEFORE}")
    buggy.commit()
    shutil.copytree(buggy.path, out / "unfixed", symlinks=True)
    begin(buggy)
    buggy.sh("git config --global diff.noprefix true; git config --global diff.context 0")
    odd = "\\xff" if IS_LINUX else "ÿ"  # macOS takes only names in UTF-8
    buggy.sh(f"ODD=$'{odd}'; {AFTER}")
    tree = mend_and_check(buggy)["tree"]
    objects = buggy.sh("git count-objects")
    with project_of(buggy) as project:
        (out / "patch").write_bytes(patches.patch(project, open_fix(project), tree))
        found = {change.path: change for change in patches.changes(project, open_fix(project), tree)}
    Repo(out / "unfixed").sh("git apply ../patch")
    assert contents(out / "unfixed") == contents(buggy.path)
    assert buggy.sh("git count-objects") == objects
    assert {path for path, change in found.items() if change.diff is None} == {"binary", "huge"}
    assert {path for path, change in found.items() if change.file_class == "test"} == {"tests/data.txt"}
    assert (found["gone"].kind, found[odd].kind) == ("removed", "added")
    assert "new mode 100755" in found["tool"].diff
    assert "-file\n" in found["to-link"].diff
    assert "+tool\n" in found["to-link"].diff
    assert "+still no end" in found["unended"].diff


def test_secrets_are_hidden_in_the_diff_and_flagged_in_the_patch(buggy, out):
    token = "ghp_" + "a1" * 18
    begin(buggy)
    buggy.write("settings.txt", f"token = {token}\n")
    mend_and_check(buggy)
    said = buggy.proofrun("fix", "export", str(out / "package"))
    assert "fix.patch is not redacted, and there seems to be a secret in settings.txt" in said
    assert "+token = [REDACTED]" in (out / "package/fix.diff").read_text()
    holders = [p.name for p in (out / "package").rglob("*") if p.is_file() and token in p.read_text()]
    assert holders == ["fix.patch"]


def test_what_the_commands_left_behind_is_not_in_the_patch(buggy, out):
    buggy.write("tests/bug.sh", "echo $$ > run.log; grep -q good app.txt\n")
    begin(buggy)
    mend_and_check(buggy)
    assert [change["path"] for change in exported(buggy, out / "package")["changes"]] == ["app.txt"]
