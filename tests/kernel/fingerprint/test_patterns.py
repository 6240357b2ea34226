import random
import re

import pytest

from proofrund.kernel.errors import ConfigError
from proofrund.kernel.fingerprint.patterns import Patterns, from_root
from proofrund.kernel.fingerprint.selection import Selection
from proofrund.kernel.fingerprint.tree import EMPTY, FILE, SYMLINK, UNREADABLE_FOLDER, Node
from proofrund.kernel.fingerprint.tree_edits import with_files
from proofrund.kernel.host import git
from tests.trees import tree


@pytest.mark.parametrize(
    ("folder", "patterns", "matching", "others"),
    [
        ("", ["*.py"], [b"m.py", b"a/m.py", b"new\nline/m.py", b"\xff.py"], [b"m.pyc"]),
        ("", ["src/"], [b"src/f", b"a/src/b/f"], [b"src"]),
        ("", ["src/*"], [b"src/f", b"src/deep/f"], [b"a/src/f"]),
        ("", ["/top"], [b"top", b"top/f"], [b"a/top"]),
        ("", [".", "!/a/", "*.py", "!/a/b", "/a/b/c/"], [b"a/m.py", b"a/b/c/f"], [b"a/b/m.py", b"a/b/c"]),
        ("", ["#hash"], [b"#hash"], [b"hash"]),
        ("", [".", "!docs/"], [b"f", b"a/f"], [b"docs/f"]),
        ("", ["*.py", "!vendor/", "vendor/ours.py"], [b"m.py", b"vendor/ours.py"], [b"vendor/m.py"]),
        ("app", ["*.py"], [b"app/m.py", b"app/a/m.py"], [b"m.py"]),
        ("app", ["../lib", "."], [b"lib/f", b"app/f"], [b"f", b"a/lib/f"]),
        ("app", [".."], [b"f", b"a/f"], []),
        ("a ", ["."], [b"a /f"], [b"a/f"]),
        ("", ["src/ "], [b"a/src/f"], [b"src"]),
        ("[id]*", ["f"], [b"[id]*/f"], [b"i/f"]),
    ],
)
def test_patterns_mean_what_they_did_in_their_folder(folder, patterns, matching, others):
    match = Patterns(from_root(patterns, folder)).match
    assert [path for path in matching + others if match(path)] == matching


@pytest.mark.parametrize("pattern", ["../../lib", "!../..", "trailing\\", "[a", "[[:vowel:]]"])
def test_a_pattern_that_can_mean_nothing_here_is_a_config_error(pattern):
    with pytest.raises(ConfigError):
        Patterns(from_root([pattern], "app"))


def test_random_patterns_match_what_git_ignores(repo):
    pick = random.Random(0)

    def made_of(pieces, most, between=""):
        return between.join(pick.choices(pieces, k=pick.randint(1, most)))

    names = [made_of("aaabb1-[]!^\\ *?#&é\n", 2) for _ in range(100)]
    paths = [made_of(names, 4, "/").encode() for _ in range(300)]
    pieces = [*"aab**//?[]-!^\\ &é", "/**", "**/", "[[a]", "[a--b]", "[]-a]", "[!a]", "[[:punct:]1]", "[b-a]"]
    for pattern in (made_of(pieces, 5) for _ in range(300)):
        # Not patterns; and `a**/`, where some gits depart from their manual.
        if re.search(r"^!|^ *$|[^/]\*\*/|\*\*\\/", pattern):
            continue
        repo.write(".gitignore", pattern)
        try:
            ours = set(filter(Patterns((pattern,)).match, paths))
        except ConfigError:
            ours = set()
        assert ours == git.ignored_paths(bytes(repo.path), paths), pattern


def test_many_stars_do_not_take_for_ever():
    assert not Patterns(("*a" * 40 + "b", "**/a/" * 40 + "b")).match(b"a/" * 100 + b"a" * 200)


def test_a_folder_is_skipped_whole_only_if_no_exception_could_be_in_it():
    assert Patterns(("build/",)).match_all_under(b"build")
    assert Patterns(("build/**",)).match_all_under(b"build")
    assert not Patterns(("build/", "!keep")).match_all_under(b"build")
    assert not Patterns(("build/*.o",)).match_all_under(b"build")


def test_a_selection_follows_the_tree():
    selection = Selection(("*.py",))
    for text in "12":
        narrowed = selection.narrow(tree({"a/m.py": text, "a/notes": text, "b/f": text}))
        assert narrowed.digest == tree({"a/m.py": text}).digest


def test_an_unreadable_folder_stays_selected_since_it_may_hide_a_match():
    assert Selection(("*.py",)).narrow(Node.of({b"a": UNREADABLE_FOLDER}, {})).unreadable == (b"a",)


def test_a_pattern_finds_nothing_once_its_last_file_has_gone():
    selection = Selection(("*.py",))
    assert selection.finds("*.py", tree({"m.py": ""}))
    assert not selection.finds("*.py", tree({"other": ""}))


def test_selections_that_share_work_keep_just_what_their_own_patterns_match():
    pick = random.Random(0)
    folders = ["/".join(pick.choices("ab", k=pick.randint(1, 3))) for _ in range(20)]
    paths = sorted({f"{folder}/{name}" for folder in folders for name in ("f", "m.py")})
    choices = ["**", "*.py", "b/", "/a/*/f", *(f"/{f}/" for f in folders), *(f"/{p}" for p in paths[:9])]
    selections = [
        Selection(tuple(pick.choice(("", "!")) + each for each in pick.choices(choices, k=5)))
        for _ in range(200)
    ]
    for _ in range(3):
        node = with_files(
            EMPTY, {p.encode(): pick.choice((FILE, SYMLINK)) + pick.randbytes(32) for p in paths}
        )
        for selection in selections:
            kept = {path: leaf for path, leaf in node.walk() if selection.patterns.match(path)}
            assert dict(selection.narrow(node).walk()) == kept
            assert set(selection.links) == {path for path, leaf in kept.items() if leaf[:1] == SYMLINK}
