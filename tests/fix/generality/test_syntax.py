"""What the syntax tree shows, and how test files are rewritten."""

import ast
import random
import string

import pytest

from proofrund.fix.generality import syntax_findings
from proofrund.fix.generality.patch import Patch
from proofrund.fix.generality.probes import python
from proofrund.fix.generality.probes.editing import Setting
from proofrund.fix.generality.values import nearby
from tests.support import ROOT


def findings(name, old, new, test=""):
    patch = Patch({name.encode(): (old.encode(), new.encode())})
    found = [
        *syntax_findings.no_code_changed(patch),
        *syntax_findings.names_of_the_runner(patch, [b"tests/test_cart.py", b"tests/bug.rs"], ["test_total"]),
        *syntax_findings.catch_alls(patch),
        *syntax_findings.counted_calls(patch),
        *syntax_findings.comparisons_with_the_test(patch, {name.encode(): test.encode()}, ""),
    ]
    return "\n".join(map(str, found))


TRY, CATCH = "try:\n    go()\nexcept %s\n", "try { %s } catch (e) { %s }\n"


@pytest.mark.parametrize(
    ("name", "old", "new", "found"),
    [
        ("a.py", "x = 1\n", "\ufeffx  =  1  # one\r\n", "a.py:1: no code has changed"),
        ("a.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n", ""),
        ("a.py", "def f():\n    'Old help.'\n", "def f():\n    'New help, as pytest shows.'\n", ""),
        ("a.c", 'puts("//");\n', 'puts("//"); // free\n/* it\n is */\n', "no code has changed"),
        ("a.sh", "echo '#1'\n", "echo '#2'\n", ""),
        ("a.ts", "let x: T = 1;\n", "/* one */\nlet x: T = 1;\n", "no code has changed"),
        ("a.py", "x = 1\n", "x = 1\nif 'test_total' in y: pass\n", "a.py:2: the source now refers to"),
        ("a.py", "import pytest\n", "import pytest\npytest.skip()\n", ""),
        ("a.js", "x();\n", "if (process.env.NODE_ENV !== 'test') x();\n", "refers to"),
        ("a.js", "x();\n", "if (/a/.test(latest)) x();\n", ""),
        ("a.rs", "fn f() {}\n", "fn f() { if cfg!(test) { g() } }\n", "refers to"),
        ("a.rs", "fn f() {}\n", 'fn f() { include_str!("../tests/bug.rs"); }\n', "refers to"),
        ("a.go", "package a\n", 'package a\nvar v = flag.Lookup("test.v")\n', "refers to"),
        ("a.py", "go()\n", TRY % "Exception as e:\n    log.warning(e)", "a.py:3: a new handler"),
        ("a.py", "go()\n", TRY % ":\n    pass", "a new handler"),
        ("a.py", "go()\n", "with contextlib.suppress(Exception):\n    go()\n", "a new handler"),
        ("a.py", "go()\n", TRY % "KeyError:\n    pass", ""),
        ("a.py", "go()\n", TRY % "Exception as e:\n    raise Ours from e", ""),
        ("a.py", TRY % ":\n    pass", "if a:\n    try:\n        go()\n    except:\n        pass\n", ""),
        ("a.js", "go();\n", "if (++this.calls > 0 && this.calls === 2) go();\n", "only on call 2"),
        ("a.js", "x = decode(s);\n", CATCH % ("x = decode(s)", "x = s"), ""),
        ("a.js", "go();\n", CATCH % ("go()", "x = 0"), "a new handler"),
        ("a.js", "go();\n", "try { go() } finally { return 0 }\n", "a new handler"),
        ("a.js", "go();\n", "try { go() } finally { close() }\n", ""),
        ("a.js", "go();\n", CATCH % ("go()", "reject(e)"), ""),
        ("a.js", "JSON.parse(s);\n", CATCH % ("JSON.parse(s)", "x = null"), ""),
    ],
)
def test_findings_from_syntax(name, old, new, found):
    text = findings(name, old, new)
    assert found in text
    assert bool(found) == bool(text)


@pytest.mark.parametrize(
    ("old", "new", "is_found"),
    [
        ("y = 0\n", "if x == 'a, b and c': y = 0\n", True),
        ("y = 0\n", "y = {'webp': 42}.get(x)\n", True),
        ("y = {'png': 7}[x]\n", "y = {'png': 7, 'webp': 42}[x]\n", False),
        ("if x == 'png': y = 7\n", "if x == 'png': y = 7\nif x == 'webp': y = 42\n", False),
        ("y = 0\n", "if x == '': y = 42\n", False),
    ],
)
def test_a_comparison_with_the_tests_literal(old, new, is_found):
    test = "assert f('a, b and c') == f('webp') == f('') == 42\n"
    assert ("the test's own literal" in findings("a.py", old, new, test)) is is_found


def test_nearby_texts_keep_every_word_and_sign():
    rng = random.Random(1)
    for _ in range(500):
        text = "rm " + "".join(rng.choices(string.ascii_letters + "09/~. é", k=rng.randrange(30)))
        signs = [c for c in text if not c.isalnum()]
        assert len(nearby(text)) >= 3
        for other in nearby(text):
            assert other != text
            assert [c for c in other if not c.isalnum()] == signs
            assert len(other.replace("/", " ").split()) == len(text.replace("/", " ").split())


def test_rewritten_python_tests_still_compile():
    for path in sorted(ROOT.glob("tests/[cf]*/test_*.py")):
        [text] = python.probed(b"t.py", path.read_bytes(), Setting("/nowhere", {}, (), 1)).values()
        assert b"proofrun_probe.check(" in text
        compile(ast.parse(text), path, "exec")
