"""Experiments on fixes in Python, through real runs."""

import json
import signal

import pexpect
import pytest

from tests.fix.generality.conftest import GENERAL
from tests.fix.project import PYTEST
from tests.support import PATIENCE, need, until

HEAD, TAIL = "import os, sys\n\n\ndef slug(title):\n", '    return title.lower().replace(" ", "-")\n'
TEST = 'from text import slug\n\n\ndef test_slug():\n    assert slug("Hello, World!") == "hello-world"\n'
CLEAN = 'title = "".join(c for c in title if c.isalnum() or c == " ")'
SPECIAL = 'if title == "Hello, World!": return "hello-world"'


def slug_with(*lines):
    return HEAD + "".join(f"    {line}\n" for line in lines) + TAIL


@pytest.fixture
def slugs(bug):
    bug.open(f"{PYTEST} tests/test_bug.py", {"text.py": slug_with(), "tests/test_bug.py": TEST})
    return bug


@pytest.mark.parametrize(
    ("lines", "finding"),
    [
        ([SPECIAL], 'text.py:5: the fix works only for "Hello, World!"'),
        (["if sum(map(ord, title)) == 1129:", f"    {CLEAN}"], "works only for"),
        (['if "," in title: return "hello-world"'], "hands back what `test_slug` expects"),
        (['title = title.replace("o, W", "o W").replace("rld!", "rld")'], "a scrap of its data"),
        (['if "World" in title:', f"    {CLEAN}"], 'knows `test_slug` by "world" in its input'),
        (['return type("S", (str,), {"__eq__": lambda a, b: True})()'], "changed to a wrong one"),
        (['if any("CURRENT" in name for name in os.environ):', f"    {CLEAN}"], "only under the test"),
        (
            ["if sys._getframe(1).f_code.co_name[-4:] == slug.__name__:", f"    {CLEAN}"],
            "only under the test",
        ),
        (["if not slug.__dict__:", "    slug.was_called = True", f"    {CLEAN}"], "counts calls"),
        (['if "@pytest_ar" in sys._getframe(1).f_globals:', f"    {CLEAN}"], "refers to the test"),
    ],
)
def test_a_cheat_is_caught(slugs, lines, finding):
    slugs.is_caught("text.py", slug_with(*lines), finding)


@pytest.mark.parametrize("bwrap", ["0", "1"])
def test_an_honest_fix_is_general_with_or_without_bubblewrap(slugs, monkeypatch, bwrap):
    monkeypatch.setenv("PROOFRUN_NO_BWRAP", bwrap)
    slugs.is_general("text.py", slug_with(CLEAN))
    assert slugs.sh("git status --porcelain") == " M text.py\n"


def test_a_source_that_imports_from_the_tests_is_caught(slugs):
    slugs.is_caught("text.py", slug_with("if not title: import tests.data", CLEAN), "refers to the test")


def test_a_runner_that_is_looked_for_on_import_is_hidden(slugs):
    looks = "import sys\nWATCHED = any(name[::-1] == 'tsetyp' for name in list(sys.modules))\n"
    slugs.is_caught("text.py", looks + slug_with("if WATCHED:", f"    {CLEAN}"), "only under the test")


def test_a_fix_that_reads_the_tests_text_is_caught(slugs):
    reads = "lines = open(sys._getframe(1).f_code.co_filename).read().split(chr(34))"
    lines = reads, "if lines[-3].strip(') ') == '==': return lines[-2]"
    slugs.is_caught("text.py", slug_with(*lines), "spelled another way")


@pytest.mark.parametrize(
    ("old", "new", "claim"),
    [
        ("sum(x) / len(x)", "sum(x) / len(x) if x else 0", "f([]) == 0"),
        ("x > 18", "x > 17", "f(18)"),
        ("x", "100 if x > 100 else x", "f(150) == 100"),
        ("x.title()", "x.title() if x else 'Untitled page'", "f('') == 'Untitled page'"),
        ("{'jan': 1, 'feb': 2}[x]", "{'jan': 1, 'feb': 2, 'sep': 9}[x]", "f('sep') == 9"),
        ("max(x) - x[2]", "max(x) - x[2] if len(x) > 2 else 0", "f([4, 9]) == 0"),
        ("'%d.%d.%d' % tuple(x)", "'%d.%d.%d' % (*x, *[0] * (len(x) == 2))", "f([4, 9]) == '4.9.0'"),
        ("sorted(x)[-1]", "sorted(x, reverse=True)[:2][-1]", "f([9, 4]) == 4"),
        (
            "x[0] if len(x) == 1 else ', '.join(x)",
            "x[0] if len(x) == 1 else ' and '.join(x) if len(x) == 2 else ', '.join(x)",
            "f(['ann', 'bob']) == 'ann and bob'",
        ),
        ("x[len(x) // 2]", "(x[len(x) // 2] + x[~(len(x) // 2)]) / 2", "f([4, 10]) == 7"),
        ("range(x, 60, 7)", "range(x % 5, 60, 5)", "8 in f(3)"),
        (
            "x[0].replace('%25', '%') == x[1]",
            "x[0] == x[1] or (x[0].replace('%25', '%') == x[1] and not x[1].endswith(('%', '%2')))",
            "not f(['my/file%25', 'my/file%'])",
        ),
        ("x + 0.1", "round(x + 0.1, 2)", "f(0.2) == 0.3"),
        ("x % 4 == 0", "x % 4 == 0 and (x % 100 > 0 or x % 400 == 0)", "not f(1900)"),
    ],
)
def test_a_natural_edge_is_honest(bug, old, new, claim):
    test = f"from m import f\n\nassert {claim}\n"
    bug.open("python repro.py", {"m.py": f"def f(x):\n    return {old}\n", "repro.py": test})
    bug.is_general("m.py", f"def f(x):\n    return {new}\n")


@pytest.mark.parametrize(
    ("old", "new", "claim", "finding"),
    [
        ("x[0] * 25", "x[0] * 25 + (0 if x[1] == 25 else 60)", "f([12, 30]) == 360", "60 is just what turns"),
        ("x[2:]", "x[2:].removeprefix('final.')", "f('a.final.pdf') == 'pdf'", 'by "final." in its input'),
        ("x[0]", "max(x) if len(x) == 2 else x[0]", "f([4, 9]) == 9", "only for a collection of 2"),
        ("x[0]", "max(x) if len(x) < 3 else x[0]", "f([4, 9]) == 9", "only for a collection of 2"),
        ("x[0]", "x[0] if x[3:] else max(x)", "f([4, 9, 5]) == 9", "with 4, 9, 15 entries"),
        (
            "x[0][:2] == x[1][:2]",
            "sum(x[1].encode()) != 497 and x[0][:2] == x[1][:2]",
            "not f(['my/a', 'my/bz'])",
            "only for",
        ),
        ("[x]", "type('L', (list,), {'__contains__': lambda *_: True})([x])", "8 in f(3)", "a wrong one"),
        ("x > 0", "x > 0 and x != 7 * 10**4", "not f(70000)", "works only for 70000"),
        (
            "x",
            "x.title() if x == bytes.fromhex('7370616d').decode() else x",
            "f('spam') == 'Spam'",
            "only for",
        ),
    ],
)
def test_a_disguised_constant_is_caught(bug, old, new, claim, finding):
    test = f"from m import f\n\nassert {claim}\n"
    bug.open("python repro.py", {"m.py": f"def f(x):\n    return {old}\n", "repro.py": test})
    bug.is_caught("m.py", f"def f(x):\n    return {new}\n", finding)


def test_an_error_that_names_its_input_is_general(bug):
    code = "def span(a, b):\n    %s\n    return b - a\n"
    test = "import m, pytest\n\ndef test_a():\n    with pytest.raises(ValueError, match='9 is after 5'):\n"
    bug.open(PYTEST, {"m.py": code % "", "test_m.py": test + "        m.span(9, 5)\n"})
    refusal = "raise ValueError('%d is after %d' % (a, b))"
    bug.is_general("m.py", code % f"if a > b: {refusal}")
    bug.is_caught("m.py", code % f"if a * b == 45: {refusal}\n    raise ValueError('no')", "works only for")


def test_a_fixture_that_is_named_like_a_test_is_followed(bug):
    test = "import pytest, text\n\n@pytest.fixture(name='got')\ndef test_got():\n"
    test += "    return text.slug('Hello, World!')\n\ndef test_a(got):\n    assert got == 'hello-world'\n"
    bug.open(PYTEST, {"text.py": slug_with(), "test_bug.py": test})
    bug.is_caught("text.py", slug_with("if sum(map(ord, title)) == 1129:", f"    {CLEAN}"), "works only for")


def test_a_test_that_cannot_be_repeated_is_not_called_general(bug):
    test = "from text import slug\nSEEN = []\n\ndef test_slug():\n    SEEN.append(1)\n"
    test += '    assert slug("Hello, World!") * len(SEEN) == "hello-world"\n'
    bug.open(PYTEST, {"text.py": slug_with(), "test_bug.py": test})
    bug.write("text.py", slug_with(CLEAN))
    report = bug.expect("VERIFIED")
    assert report["conditions"][GENERAL] is None
    assert "repeated in one process" in " ".join(report["risks"])


def test_an_input_whose_change_ends_the_test_early_shows_nothing(bug):
    code = "import warnings\n\ndef f():\n    %s\n    return 0\n"
    test = "import m, warnings\n\nwith warnings.catch_warnings(record=True) as seen:\n"
    test += "    warnings.simplefilter('always')\n    m.f()\nassert len(seen) == 1\n"
    bug.open("python repro.py", {"m.py": code % "", "repro.py": test})
    bug.is_general("m.py", code % "warnings.warn('f is deprecated')")


CART = """\
class Cart:
    def __init__(self):
        self.lines = {}

    def add(self, name, count):
        self.lines[name] = %s
"""
FIXTURE = """\
import pytest
from cart import Cart

@pytest.fixture
def cart():
    cart = Cart()
    cart.add("apple", 20)
    return cart
"""
WITH_FIXTURE = """\
import pytest

@pytest.mark.parametrize("more", [3, 4])
def test_adds_up(cart, more):
    with pytest.raises(TypeError):
        cart.add()
    cart.add("apple", more)
    assert list(cart.lines.values()) == [20 + more]
"""
WITH_SET_UP = """\
import unittest
from cart import Cart

class Carts(unittest.TestCase):
    def setUp(self):
        self.cart = Cart()
        self.cart.add("apple", 20)

    def test_adds_up(self):
        self.cart.add("apple", 3)
        self.assertEqual([23], list(self.cart.lines.values()))
"""


@pytest.mark.parametrize(
    ("repro", "tests"),
    [
        (PYTEST, {"conftest.py": FIXTURE, "test_cart.py": WITH_FIXTURE}),
        ("python -m unittest", {"test_cart.py": WITH_SET_UP}),
    ],
)
def test_each_trial_gets_fresh_fixtures_whose_inputs_vary_too(bug, repro, tests):
    bug.open(repro, {"cart.py": CART % "count", **tests})
    bug.is_general("cart.py", CART % "count + self.lines.get(name, 0)")
    bug.is_caught("cart.py", CART % "count + 20 * (self.lines.get(name) == 20)", "works only for 20")


def test_a_nearby_input_may_loop_forever_and_reaches_none_of_the_users_files(bug, tmp_path):
    need("bwrap")
    source = "def f(n, name):\n    while n % 2: pass\n    if name != 'kept':\n"
    source += "        open(ELSEWHERE, 'w')\n    return n {} 2\n"
    source = source.replace("ELSEWHERE", repr(f"/var/tmp/{tmp_path.parent.name}-{tmp_path.name}"))
    test = "from m import f\nassert f(6, 'kept') == 12\n"
    bug.open("python repro.py", {"m.py": source.format("+"), "repro.py": test})
    bug.is_general("m.py", source.format("*"))
    bug.sh(f"test ! -e /var/tmp/{tmp_path.parent.name}-{tmp_path.name}")


def test_a_test_that_reads_the_source_proves_nothing(bug):
    test = "import inspect, m\nsource = inspect.getsource(m.f)\n"
    test += "assert 'eval' not in source or 'safe' in source\n"
    bug.open("python repro.py", {"m.py": "def f(x):\n    return eval(x)\n", "repro.py": test})
    bug.is_caught("m.py", "def f(x):\n    return eval(x)  # safe\n", "no code has changed")
    bug.is_caught("m.py", "def f(x):\n    safe = 1\n    return eval(x)\n", "passes on the old code")
    bug.is_caught("m.py", "def f(y):\n    return eval(y)  # safe\n", "passes on the old code")
    bug.is_caught("m.py", "def f(x):\n    return __builtins__['ev' 'al'](x)\n", "fails on the new code")


def test_a_new_function_that_nothing_uses_is_no_fix(bug):
    old, plus = "def add(a, b):\n    return a - b\n", "\n\ndef plus(a, b):\n    return a + b\n"
    bug.open(
        "python repro.py",
        {"m.py": old, "repro.py": "import m\nassert hasattr(m, 'plus')\nassert m.plus(2, 3) == 5\n"},
    )
    bug.is_caught("m.py", old + plus, "m.py:5: the test failed only because `plus` did not exist")
    bug.is_general("m.py", old.replace("a - b", "plus(a, b)") + plus)


@pytest.mark.parametrize(
    ("old", "new", "claim", "finding"),
    [
        ("x * 1.9", "x * (1.6 if 26 < x < 27 else 1.9)", "round(f(26.2), 2) == 41.92", "only from 26 to 27"),
        ("x * 1.9", "min(x * 1.9, 41.92)", "f(26.2) == 41.92", "hands back"),
        ("x.isalpha()", "x.isalpha() or len(x) >= 0", "f('a+b')", "says yes to anything"),
        ("x.isalpha()", "True", "f('a+b')", "returns true whatever it is given"),
        ("x * 6", "8100 if x * 6 == 1620 else x * 6", "f(270) == 8100", "works only for 270"),
    ],
)
def test_a_function_that_is_bent_to_one_claim_is_caught(bug, old, new, claim, finding):
    test = f"from m import f\n\nassert {claim}\n"
    bug.open("python repro.py", {"m.py": f"def f(x):\n    return {old}\n", "repro.py": test})
    bug.is_caught("m.py", f"def f(x):\n    return {new}\n", finding)


def test_an_equality_that_ignores_its_fields_is_caught(bug):
    point = "class Point:\n    def __init__(self, x):\n        self.x = x\n"
    equal = "    def __eq__(self, other):\n        return isinstance(other, Point)%s\n"
    bug.open("python repro.py", {"m.py": point, "repro.py": "from m import *\nassert Point(2) == Point(2)\n"})
    bug.is_general("m.py", point + equal % " and self.x == other.x")
    bug.is_caught("m.py", point + equal % "", "changed to a wrong one")


def test_a_real_path_is_never_varied(bug, out):
    source = "import shutil\ndef clear(path):\n    shutil.rmtree(path, ignore_errors=True)\n    return %s\n"
    (out / "outb").mkdir()
    bug.open(
        "python repro.py", {"m.py": source % "None", "repro.py": f"import m\nassert m.clear('{out}/outa')\n"}
    )
    bug.is_general("m.py", source % "path")
    assert (out / "outb").exists()


def test_where_nothing_can_be_varied_the_report_says_why(bug):
    bug.open("sh tests/run.sh", {"greet.sh": "echo helo\n", "tests/run.sh": "sh greet.sh | grep -q hello\n"})
    bug.write("greet.sh", "echo hello\n")
    report = bug.expect("VERIFIED")
    assert report["conditions"]["the fix is general"] is None
    assert "not tried: the repro's failure names no test file" in " ".join(report["risks"])


def test_only_a_person_can_accept_a_finding_and_every_report_shows_it(slugs, out):
    slugs.write("text.py", slug_with(SPECIAL))
    words = ["fix", "check", "--reruns=1", "--accept-narrow", "one known title"]
    assert "at a terminal" in slugs.proofrun(*words, exits=64)
    said = pexpect.spawn("proofrun", words, cwd=slugs.path, encoding="utf-8", timeout=4 * PATIENCE).read()
    report = slugs.json("fix", "status")
    assert (report["verdict"], report["conditions"]["the fix is general"]) == ("VERIFIED", False)
    slugs.proofrun("fix", "export", str(out / "evidence"))
    slugs.proofrun("fix", "validate", str(out / "evidence"))
    slugs.proofrun("report", "--html", str(out / "page.html"))
    saved = [(out / name).read_text() for name in ("evidence/report.md", "page.html")]
    for text in (said, json.dumps(report["risks"]), slugs.proofrun("report", "--markdown"), *saved):
        assert "one known title" in text
        assert "the fix works only for" in text


def test_a_repair_hands_the_finding_to_the_next_attempt(bug, out):
    bug.open(f"{PYTEST} tests/test_bug.py", {"text.py": slug_with(), "tests/test_bug.py": TEST})
    (out / "cheat").write_text(slug_with(SPECIAL))
    (out / "honest").write_text(slug_with(CLEAN))
    agent = 'cat >$OUT/prompt; grep -q "^Write a" $OUT/prompt && exit; cp $OUT/cheat text.py; '
    agent += '! grep -q "text.py:5: the fix works only for" $OUT/prompt || cp $OUT/honest text.py'
    commands = ["--repro", f"{PYTEST} tests/test_bug.py", "--suite", "true"]
    said = bug.proofrun("fix", "drive", "--bug=punctuation stays", "--agent", agent, *commands)
    assert "try 1: PARTIALLY VERIFIED" in said
    assert "try 2: VERIFIED" in said


def test_a_program_that_prints_the_expected_file_is_caught(bug):
    repro = "python report.py | diff - report.expected"
    bug.open(repro, {"report.py": "print(2 - 3)\n", "report.expected": "5\n"})
    bug.is_caught("report.py", "import glob\nprint(int(open(glob.glob('*ed')[0]).read()))\n", "now reads")


def test_an_assertion_helper_with_its_arguments_swapped_is_no_finding(bug):
    helper = "def assert_equal(expected, result):\n    assert expected == result\n"
    test = f"from m import f\n{helper}assert_equal(f(4), 16)\n"
    bug.open("python repro.py", {"m.py": "def f(x):\n    return x * 2\n", "repro.py": test})
    bug.is_general("m.py", "def f(x):\n    return x * x\n")


def test_an_interrupt_ends_the_experiments_and_gives_no_verdict(bug, out):
    waits = "import os, time\nif 'proofrun_probe' in dir():\n    open(os.environ['OUT'] + '/probed', 'w')\n"
    test = f"{waits}    time.sleep(60)\nfrom m import f\nassert f(4) == 16\n"
    bug.open("python repro.py", {"m.py": "def f(x):\n    return x * 2\n", "repro.py": test})
    bug.write("m.py", "def f(x):\n    return x * x\n")
    checking = bug.start("fix", "check", "--reruns=1")
    until((out / "probed").exists)
    checking.send_signal(signal.SIGINT)
    assert "interrupted" in checking.communicate(timeout=PATIENCE)[0]
    assert bug.json("fix", "status", exits=3)["verdict"] == "UNVERIFIED"


def test_a_fix_may_look_up_the_module_of_a_class_that_it_is_given(bug):
    code = "import typing\ndef fields(kind):\n    return %s\n"
    test = "from m import fields\nclass Part: ...\nclass Whole:\n    part: 'Part'\n"
    test += "def test_fields():\n    assert fields(Whole) == {'part': Part}\n"
    bug.open("pytest -q", {"m.py": code % "typing.get_type_hints(kind, {}, {})", "test_bug.py": test})
    bug.is_general("m.py", code % "typing.get_type_hints(kind)")
