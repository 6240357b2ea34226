import os

from proofrund.fix.evidence import package
from proofrund.kernel.runner import artifacts
from proofrund.log_format import LOG_FORMAT
from tests.fix.evidence.cart import Cart
from tests.fix.evidence.steps import exported, project_of


def written_by(repo, script, *patterns):
    root = os.fsencode(repo.path)
    finder = artifacts.ArtifactFinder(root, root, patterns)
    repo.sh(script)
    return sorted(map(os.fsdecode, finder.written()))


def test_only_matching_files_that_the_run_wrote_are_its_artifacts(repo):
    repo.sh("mkdir -p shots/deep; echo 1 > shots/old.png; echo 1 > shots/again.png")
    script = (
        "echo 22 > shots/again.png; touch shots/deep/.new other.png; mkfifo shots/pipe; ln -s . shots/loop"
    )
    assert written_by(repo, script, "shots") == ["shots/again.png", "shots/deep/.new"]


def test_nothing_is_taken_from_outside_the_project_or_from_git(repo):
    script = (
        "touch $OUT/a.png .git/b.png c.png; ln -s $OUT away; ln -s $OUT/a.png d.png; ln -s .git/config e.png"
    )
    assert written_by(repo, script, "**/*.png", "away", "../*") == ["c.png"]


def test_what_would_pass_a_limit_is_left_out(repo, monkeypatch):
    monkeypatch.setattr(artifacts, "MAX_ARTIFACT_BYTES", 10)
    monkeypatch.setattr(artifacts, "MAX_ARTIFACTS", 2)
    assert written_by(repo, "seq 99 > a.png; touch b.png c.png d.png", "*.png") == ["b.png", "c.png"]


def test_a_receipt_keeps_text_redacted_and_binary_files_whole(repo):
    repo.configure("artifacts: [ignored/]")
    repo.write("check.sh", r"mkdir ignored; echo $API_TOKEN > ignored/a.log; printf '\0png' > ignored/b.png")
    repo.proofrun("run", "test", env={"API_TOKEN": "hunter2-hunter2"})
    repo.sh("rm -r ignored")
    with project_of(repo) as project:
        kept = {
            a["path"]: project.worktree.log.data.stored(a["digest"]) for a in repo.entries()[-1]["artifacts"]
        }
    assert kept == {"ignored/a.log": b"[REDACTED]\n", "ignored/b.png": b"\0png"}
    assert repo.status() == "PASS"


def test_a_playwright_reproduction_has_its_before_and_after_screenshots_in_the_package(tmp_path, out):
    cart = Cart.make(tmp_path / "cart")
    cart.prove()
    shots = {
        run["stage"]: (out / "package" / artifact["file"]).read_bytes()
        for run in exported(cart, out / "package")["runs"]
        for artifact in run["artifacts"]
    }
    assert shots.keys() >= {"baseline", "fixed", "revert"}
    assert all(shot.startswith(b"\x89PNG") for shot in shots.values())
    assert shots["baseline"] != shots["fixed"] == (cart.path / "screenshots/cart.png").read_bytes()
    assert (
        "![screenshots/cart.png](runs/01-baseline-repro/1-cart.png)"
        in (out / "package/report.md").read_text()
    )
    assert package.validate(LOG_FORMAT, out / "package").verdict == "VERIFIED"
