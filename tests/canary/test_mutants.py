"""What is mutated in each language, and what is left alone."""

import ast

import pytest

from proofrund.canary.mutation.changed_lines import changed_lines
from proofrund.canary.mutation.languages import language_of
from proofrund.canary.mutation.mutants import Source

EVERY_LINE = range(1, 1000)


def mutated(name, text, lines=EVERY_LINE):
    source = Source(text.encode(), language_of(name.encode()))
    return [source.mutated(mutant).decode() for mutant in source.mutants(lines)]


@pytest.mark.parametrize(
    ("name", "frame", "code", "expected"),
    [
        ("a.py", "x = %s", "a + 1", ["a - 1", "a + 2"]),
        ("a.py", "x = %s", "a is not b", ["a is b"]),
        ("a.py", "x = %s", "a not in b", ["a in b"]),
        ("a.py", "x = %s", "a < b", ["a >= b", "a <= b"]),
        ("a.py", "x = %s", "not a", ["a"]),
        ("a.py", "x = %s", "f(a)", ["None"]),
        ("a.py", "x = %s", "a if b else c", ["a if not (b) else c"]),
        ("a.py", "x = %s", "'é'", ["'XXé'"]),
        ("a.py", "x = %s", "(0xFF, 1_000, .5, 1e3)", None),
        ("a.py", "def f():\n    %s", "save(a=b)", ["pass"]),
        ("a.js", "if (%s) {}", "a && b", ["a || b", "!(a && b)"]),
        ("a.js", "function f() { %s }", "return a;", ["{}"]),
        ("a.ts", "const x: Array<1 | 2> = %s;", "a === b", ["a !== b"]),
        ("a.ts", "function f<T>(a: 'x' = %s): -1 {}", "true", ["false"]),
        ("a.tsx", "const x = <b>{%s}</b>;", "a * b", ["a / b"]),
        ("a.go", "package a\nfunc f(a [2]int) { %s }\n", "i++", ["i--", "_ = 0"]),
        ("a.go", "package a\nfunc f(p *T) { if %s {} }\n", "ok", ["!(ok)"]),
        ("a.rs", "fn f(a: &[u8; 2]) -> Vec<u8> { %s }", "a - 1u8", ["a + 1u8", "a - 2u8"]),
        ("a.rs", "fn f() { %s }", "a += b;", ["a -= b;", "();"]),
    ],
)
def test_each_language_gets_its_mutants(name, frame, code, expected):
    found = mutated(name, frame % code)
    if expected:
        assert found == [frame % change for change in expected]
    else:
        assert len({ast.dump(ast.parse(text)) for text in (*found, frame % code)}) == 5


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", '"""1 + 1"""\nimport a\nfrom b import c  # 1 + 1\nx: Literal[1] | None\n'),
        ("a.py", 'def f(a: "T") -> Literal[2]:\n    """Doc."""\n    assert a == 1\n'),
        ("a.py", "def test_sum():\n    check(1 + 1)\nif __name__ == '__main__':\n    main(1)\n"),
        (
            "a.js",
            "'use strict';\nimport a from 'a';\nconst b = require('b');\nexport * from 'c';\n// 1 + 1\n",
        ),
        ("a.js", "test('sum', () => { check(1 + 1); });\n"),
        ("a.ts", "type A = 1 | 'a';\ninterface B { c: true }\nimport type { C } from 'c';\n"),
        ("a.go", 'package a\nimport "fmt"\n// 1 + 1\ntype A struct { B [2]int `json:"b"` }\n'),
        ("a.rs", "use a::*;\n/// 1 + 1\n#[cfg(test)]\n#[allow(x)]\nmod tests { fn f() -> u8 { 1 + 1 } }\n"),
        ("a.rs", "#[tokio::test]\nasync fn f() { g(1); }\nfn h() { assert!(1 < 2); }\n"),
    ],
)
def test_tests_comments_imports_and_types_are_left_alone(name, text):
    assert mutated(name, text) == []


def test_only_what_lies_wholly_on_the_given_lines_is_mutated():
    assert mutated("a.py", "f(1,\n  2)\ng(3)\n", {2}) == ["f(1,\n  3)\ng(3)\n"]


def test_a_mutant_that_would_not_parse_is_withheld():
    source = Source(b"x = 1\n", language_of(b"a.py"))
    assert source.mutated(source.mutants({1})[0]._replace(replacement=b"(")) is None


def test_changed_lines_are_new_ones_whatever_their_ends():
    versions = {
        b"a": (b"1\n2\n3", b"1\r\n+\r\n3\r\n4\r\n"),
        b"new": (b"", b"1\n"),
        b"cut": (b"1\n2\n", b"1\n"),
    }
    assert changed_lines(versions) == {b"a": {2, 4}, b"new": {1}, b"cut": set()}
