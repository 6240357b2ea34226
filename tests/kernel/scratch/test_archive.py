from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree_edits import with_files
from proofrund.kernel.host import locks
from tests.kernel.scratch.versions import archive_of, current, texts
from tests.support import Repo
from tests.trees import leaf, tree


def test_grafting_swaps_files_and_folders():
    before = tree({"a": "1", "b/c": "2", "d/e": "3", "f": "4"})
    changes = {b"a/x": leaf("5"), b"b": leaf("6"), b"b/c": None, b"d/e": None, b"f/absent": None}
    assert with_files(before, changes).digest == tree({"a/x": "5", "b": "6", "f": "4"}).digest


def test_a_kept_tree_outlives_its_history_and_stores_only_what_git_lacks(repo):
    repo.sh("git update-index --assume-unchanged check.sh; echo dirty >check.sh; ln -s nowhere link")
    archive, kept = archive_of(repo), current(repo)
    expected, history = texts(archive, kept), repo.sh("git log --all")
    archive.keep(kept)
    assert repo.sh("git log --all") == history
    assert len(list((repo.path / ".git/proofrun/archive/contents").iterdir())) == 2
    repo.sh("git update-ref -d HEAD; rm -r .git/index *; git reflog expire --expire=now --all")
    repo.sh("git gc -q --prune=now")
    assert texts(archive, archive_of(repo).tree(kept.digest.hex())) == expected


def test_what_is_lost_or_damaged_is_an_error(repo):
    archive = archive_of(repo)
    added = archive.add(b"mutant")
    assert archive.read(b"x", added) == b"mutant"
    (repo.path / ".git/proofrun/archive/contents" / added[1:].hex()).write_text("other")
    with pytest.raises(ProofRunError, match="cannot read x"):
        archive.read(b"x", added)
    with pytest.raises(ProofRunError, match="no longer"):
        archive.tree("ab" * 32)


def test_a_revision_is_what_its_checkout_was(repo, tmp_path):
    inner = Repo.with_one_check(tmp_path / "inner")
    repo.sh(f"git -c protocol.file.allow=always submodule -q add {inner.path} sub")
    repo.sh("echo '*.txt eol=crlf' >.gitattributes; ln -s src link; chmod +x check.sh")
    repo.commit()
    repo.sh("rm src/app.txt; git checkout -q src")
    before, commit = current(repo), repo.sh("git rev-parse HEAD").strip()
    repo.sh("cd sub; echo new >src/app.txt; git commit -qam new")
    repo.sh("rm link .gitattributes; mkdir link; touch link/x; chmod -x check.sh; echo bad >src/app.txt")
    repo.commit()
    repo.write("untracked", "")
    archive = archive_of(repo)
    found, version = archive.revision("HEAD~", current(repo))
    assert (found, version.digest) == (commit, before.digest)
    assert texts(archive, version)["src/app.txt"] == "good\r\n"
    repo.sh("git rm -qf sub")
    assert archive.revision("HEAD~", current(repo))[1].digest == before.digest


@pytest.mark.parametrize("rev", ["nope", "--all", "", "HEAD:src", "^HEAD", "HEAD..HEAD", "HEAD@{99}"])
def test_a_bad_revision_is_named(repo, rev):
    with pytest.raises(ProofRunError, match="is not a commit"):
        archive_of(repo).revision(rev, current(repo))


def test_staged_content_is_what_a_commit_would_hold(repo):
    repo.sh("cp .git/index .git/other; echo staged >src/app.txt; git add src; echo later >src/app.txt")
    repo.sh("echo x >announced; git add -N announced")
    archive, index = archive_of(repo), (repo.path / ".git/index").read_bytes()
    staged = texts(archive, archive.staged(None, current(repo)))
    assert staged["src/app.txt"] == "staged\n"
    assert "announced" not in staged
    assert texts(archive, archive.staged(b".git/other", current(repo)))["src/app.txt"] == "good\n"
    assert (repo.path / ".git/index").read_bytes() == index


def test_nobody_is_alone_just_after_another_user_failed_to_be(repo, monkeypatch):
    first, second = archive_of(repo), archive_of(repo)
    first.add(b"first")
    second.add(b"second")
    try_lock, attempts = locks.try_lock, []

    def is_alone(archive):
        with archive.alone() as alone:
            return alone

    def let_the_second_try(fd):
        monkeypatch.setattr(locks, "try_lock", try_lock)
        taken = try_lock(fd)
        attempts.append(pool.submit(is_alone, second))
        wait(attempts, 0.2)
        return taken

    monkeypatch.setattr(locks, "try_lock", let_the_second_try)
    with ThreadPoolExecutor() as pool:
        assert not is_alone(first)
        assert not attempts[0].result()
