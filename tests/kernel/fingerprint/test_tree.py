import random
from hashlib import sha256

from proofrund.kernel.fingerprint.tree import (
    EMPTY,
    UNREADABLE_FILE,
    UNREADABLE_FOLDER,
    Lookup,
    Node,
    differences,
)
from tests.trees import leaf, tree


def test_the_digest_is_that_of_the_sorted_listing():
    inner = sha256(leaf("1") + b"f\0").digest()
    listing = b"d" + inner + b"a\0" + leaf("2") + b"b\0"
    assert tree({"b": "2", "a/f": "1"}).digest == sha256(listing).digest()


def test_empty_folders_do_not_count():
    assert Node.of({}, {b"a": Node.of({}, {b"b": EMPTY})}).digest == EMPTY.digest


def test_a_listing_parses_back_whatever_bytes_it_holds():
    files = {b"new\nline": b"f" + b"\0\n" * 16, b"\xff": b"x" + bytes(32)}
    assert Node.of(files, {}).files() == files


def test_unreadable_paths_are_named_from_the_top():
    inner = Node.of({b"f": UNREADABLE_FILE, b"fine": leaf("")}, {})
    assert Node.of({b"locked": UNREADABLE_FOLDER}, {b"a": inner}).unreadable == (b"a/f", b"locked")


def test_differences_name_files_even_where_one_became_a_folder():
    old = tree({"same/f": "1", "edited": "1", "swap": "1", "gone/deep/f": "1"})
    new = tree({"same/f": "1", "edited": "2", "swap/f": "1"})
    assert list(differences(old, new)) == [
        ("changed", b"edited"),
        ("removed", b"gone/deep/f"),
        ("removed", b"swap"),
        ("added", b"swap/f"),
    ]


def test_a_patched_listing_is_the_one_that_would_be_made_anew():
    patched = tree({"a": "1", "ab": "1", "b": "1", "c/f": "1"}).with_replaced(b"b", leaf("1"), leaf("2"))
    assert patched.digest == tree({"a": "1", "ab": "1", "b": "2", "c/f": "1"}).digest


def test_a_listing_is_not_patched_where_a_name_spells_out_the_entry():
    old = b"f" + b"1" * 32
    node = Node.of({b"a" + old + b"z": leaf("other"), b"z": old}, {})
    assert node.with_replaced(b"z", old, leaf("2")) is None


def test_a_patch_neither_hides_nor_keeps_an_unreadable_file():
    assert tree({"f": "1"}).with_replaced(b"f", leaf("1"), UNREADABLE_FILE) is None
    assert Node.of({b"f": UNREADABLE_FILE}, {}).with_replaced(b"f", UNREADABLE_FILE, leaf("1")) is None


def test_lookup_finds_only_what_is_there():
    lookup = Lookup(tree({"a/b/f": "1"}))
    assert lookup.leaf(b"a/b/f") == leaf("1")
    assert [lookup.leaf(path) for path in (b"f", b"a/b/f/g", b"")] == [None] * 3


def test_python_folders_are_those_with_a_python_file():
    found = tree({"top.py": "", "a/b/m.py": "", "c/notes.pyc": ""}).folders_with(b".py")
    assert {path for path, _ in found} == {b"", b"/a/b"}


def test_differences_in_a_large_folder_are_exactly_the_changed_entries():
    chance = random.Random(1)

    def some_files(count):
        names = (b"%d" % chance.randrange(400) for _ in range(count))
        return {name: b"f" + bytes(chance.choices(b"\0f1", k=32)) for name in names}

    for _ in range(300):
        old = some_files(300)
        new = {name: leaf for name, leaf in old.items() if chance.random() > 0.003}
        new |= some_files(chance.randrange(3))
        found = [path for _, path in differences(Node.of(old, {}), Node.of(new, {}))]
        assert found == sorted({name for name, _ in old.items() ^ new.items()})
