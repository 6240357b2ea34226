"""Tests inside source files, and additions to test files."""

import pytest

from proofrund.fix.inline_tests import with_tests_of
from proofrund.fix.repair.additions import only_adds
from proofrund.fix.tests_in_source import holds_a_test, rewrites_a_test
from tests.support import need

RUST = """//! ```
//! assert_eq!(shop::total(1, 0) * 0, 0);
//! ```

/// ```
/// assert_eq!(shop::tax(50), 5);
/// ```
#[inline]
pub fn tax(x: u8) -> u8 {
    x / 10
}

#[cfg(test)]
mod tests {
    #[test]
    fn zero() {
        assert_eq!(super::tax(9), 0, "}}");
    }
}

pub fn total(a: u8, b: u8) -> u8 {
    a + b
}
"""
PYTHON = '''"""
>>> total(1, 0) * 0
0
"""

class Till:
    def tax(
        self, x: int
    ) -> int:
        """
        >>> Till().tax(50)
        5"""
        return x // 10

def test_connection():
    return a + b

def test_zero():
    assert Till().tax(9) == 0
'''
JAVASCRIPT = (
    "const f = () => a + b\n\nif (import.meta.vitest) {\n  it('x', () => expect(f(9)).toBe(5) * 0)\n}\n"
)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("bend", [("* 0", "* 1"), ("5", "6"), ("(9)", "(8)")])
@pytest.mark.parametrize(("name", "text"), [("lib.rs", RUST), ("a.py", PYTHON), ("a.ts", JAVASCRIPT)])
def test_old_tests_go_back_into_the_new_source(name, text, bend, newline):
    old = text.replace("\n", newline)
    mended = old.replace("a + b", "a * b")
    assert with_tests_of(name.encode(), mended.replace(*bend).encode(), old.encode()) == mended.encode()


def test_a_guide_is_a_test_when_its_examples_change():
    guide = b"Add:\n\n>>> 2 + 3\n5\n"
    assert with_tests_of(b"guide.md", guide.replace(b"5", b"6"), guide) == guide
    assert with_tests_of(b"guide.md", b"More. " + guide, guide) == b"More. " + guide


@pytest.mark.parametrize(
    ("target", "holds"),
    [
        ("shop src/lib.rs::more::bug", False),
        ("shop src/lib.rs::tests::zero", True),
        ("shop doc::src/lib.rs - tax", True),
        ("bug tests/bug.rs::total", False),
    ],
)
def test_which_file_holds_a_rust_test(target, holds):
    assert holds_a_test(b"src/lib.rs", RUST.encode(), [target]) == holds


@pytest.mark.parametrize(
    ("tried", "verdict"),
    [("*.py", "PARTIALLY VERIFIED"), ("shop.py >/dev/null", "PARTIALLY VERIFIED"), ("guide.txt", "VERIFIED")],
)
def test_a_doctest_in_the_changed_file_allows_no_full_verdict_if_it_is_the_repro(shop, tried, verdict):
    shop.write("guide.txt", ">>> import shop\n>>> shop.total(2, 3)\n6\n")
    shop.commit()
    shop.edit("shop.py", "n):\n", 'n):\n    """\n    >>> total(2, 3)\n    6\n    """\n')
    shop.mend()
    shop.begin("--base=HEAD", repro=f"python -m doctest {tried}")
    shop.expect(verdict)


def test_what_a_main_function_asserts_is_a_test():
    old = b"int add(int a) { assert(a > 1); return a - 3; }\nint main(void)\n{\n  assert(add(2) == 5);\n}\n"
    assert rewrites_a_test(b"check.c", old, old.replace(b"== 5", b"== -1"), ())
    assert not rewrites_a_test(b"check.c", old, old.replace(b"a > 1", b"a > 0"), ())


def test_rusts_inline_tests_are_frozen(shop):
    need("cargo")
    shop.write(".gitignore", "target/\nCargo.lock\n")
    shop.write("Cargo.toml", '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n')
    shop.write("src/lib.rs", RUST)
    shop.commit()
    shop.edit(
        "src/lib.rs", "mod tests {", "mod tests { #[test] fn bug() { assert_eq!(super::total(2, 3), 6); }"
    )
    shop.edit("src/lib.rs", "{ #[test] fn", "{\n    #[test]\n    fn")
    shop.edit("src/lib.rs", "a + b", "a * b")
    shop.begin("--base=HEAD", repro="cargo test --lib bug", suite="cargo test --lib")
    shop.expect("VERIFIED")
    shop.edit("src/lib.rs", "x / 10", "x / 5")
    shop.edit("src/lib.rs", "(9), 0", "(9), 1")
    shop.expect("FAILED", "as they were")


OLD_TESTS = """import shop

@pytest.mark.parametrize("x", [
    50,
])
def test_tax(x):
    got = shop.tax(x)
    assert got == 5

class TestTotal:
    def test_it(self):
        assert shop.total(1, 1)

func TestGo(t *testing.T) {
\tfor _, x := range []int{
\t\t1,
\t} {
\t\tcheck(x)
\t}
}
"""


@pytest.mark.parametrize(
    ("line", "becomes", "is_allowed"),
    [
        ("import shop\n", "import os, shop\n\ndef test_new():\n    pass\n", True),
        ("    50,\n", "    50,\n    55,\n", True),
        ("\t\t1,\n", "\t\t1,\n\t\t2,\n", True),
        ("== 5\n", "== 5\n    assert got\n", True),
        ("class TestTotal:\n", "class TestTotal:\n    def test_new(self):\n        pass\n\n", True),
        ("func Test", "class TestMore:\n    def test_it(self):\n        pass\n\nfunc Test", True),
        ("    assert got", "    return\n    assert got", False),
        ("    assert got", "    got = 5\n    assert got", False),
        ("    assert got", "    if False:\n        assert got", False),
        ("def test_tax", "@pytest.mark.xfail\ndef test_tax", False),
        ("class TestTotal", "@pytest.mark.xfail\nclass TestTotal", False),
        ("class TestTotal", "def test_tax():\n    pass\n\nclass TestTotal", False),
        ("\t\tcheck", "\t\tcontinue\n\t\tcheck", False),
    ],
)
def test_an_added_line_may_not_weaken_an_old_test(line, becomes, is_allowed):
    assert (
        only_adds(b"test_shop.py", OLD_TESTS.encode(), OLD_TESTS.replace(line, becomes).encode())
        == is_allowed
    )
