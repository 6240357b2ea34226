import subprocess
import sys

import pytest

from proofrund.core.errors import ConfigError
from proofrund.core.patterns import Patterns, Selection, from_root
from proofrund.core.tree import UNREADABLE_FOLDER, Node
from tests.trees import tree


@pytest.mark.parametrize(
    ("folder", "patterns", "matching", "others"),
    [
        ("", ["*.py"], [b"m.py", b"a/m.py", b"new\nline/m.py", b"\xff.py"], [b"m.pyc"]),
        ("", ["src/"], [b"src/f", b"a/src/b/f"], [b"src"]),
        ("", ["src/*"], [b"src/f", b"src/deep/f"], [b"a/src/f"]),
        ("", ["/top"], [b"top", b"top/f"], [b"a/top"]),
        ("", ["#hash"], [b"#hash"], [b"hash"]),
        ("", [".", "!docs/"], [b"f", b"a/f"], [b"docs/f"]),
        ("", ["*.py", "!vendor/", "vendor/ours.py"], [b"m.py", b"vendor/ours.py"], [b"vendor/m.py"]),
        ("app", ["*.py"], [b"app/m.py", b"app/a/m.py"], [b"m.py"]),
        ("app", ["../lib", "."], [b"lib/f", b"app/f"], [b"f", b"a/lib/f"]),
        ("app", [".."], [b"f", b"a/f"], []),
        ("[id]*", ["f"], [b"[id]*/f"], [b"i/f"]),
    ],
)
def test_patterns_mean_what_they_did_in_their_folder(folder, patterns, matching, others):
    match = Patterns(from_root(patterns, folder)).match
    assert [path for path in matching + others if match(path)] == matching


@pytest.mark.parametrize("pattern", ["../../lib", "!../..", "trailing\\"])
def test_a_pattern_that_can_mean_nothing_here_is_a_config_error(pattern):
    with pytest.raises(ConfigError):
        Patterns(from_root([pattern], "app"))


def test_odd_brackets_print_no_warning():
    code = "from proofrund.core.patterns import Patterns; assert Patterns(('[[a]', '[b&&c]')).match(b'&')"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_folder_is_skipped_whole_only_if_no_exception_could_be_in_it():
    assert Patterns(("build/",)).match_all_under(b"build")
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


def test_a_named_class_is_refused_since_it_would_miss_files():
    with pytest.raises(ConfigError, match="named class"):
        Patterns(("[[:alpha:]]*.py",))
