"""Whether a file outside the test layouts is test or product follows from who used it in real runs."""

import pytest

from tests.fix.project import REPRO
from tests.support import need

PARTIAL = "PARTIALLY VERIFIED"
TEST = "python -m tests.test_bug"  # far quicker to start than a runner
ASSERTS = 'python -c "import shop; assert shop.total(2, 3) == 6"'
READS = "import shop\nassert shop.total(2, 3) == int(open('want.txt').read())\n"
SAME = "def same(a, b):\n    assert a == b\n"
LOADER = "def rate(path='rate.txt'):\n    return int(open(path).read())\n"


def begin(shop, files, repro=TEST, suite="true", *options):
    for name, text in files.items():
        shop.write(name, text)
    shop.commit()
    shop.begin(*options, repro=repro, suite=suite)


def test_an_expected_file_is_frozen_whoever_names_it_or_opens_it_later(shop):
    begin(shop, {"want.txt": "6", "README.md": "See want.txt.", "tests/test_bug.py": READS})
    shop.write("want.txt", "5")
    shop.edit("shop.py", "def tax", "open('want.txt').close()\ndef tax")
    assert "only tests use want.txt" in " ".join(shop.expect("FAILED", "as they were")["risks"])


def test_so_is_one_that_the_baseline_never_reached(shop):
    crashes = "def total(price, n):\n    return price + n + None\n"
    begin(shop, {"want.txt": "6", "shop.py": crashes, "tests/test_bug.py": READS})
    shop.edit("shop.py", " + None", "")
    shop.write("want.txt", "5")
    shop.expect("FAILED", "want.txt")


def test_a_new_tests_own_files_are_there_at_baseline(shop):
    shop.write("want.txt", "6")
    shop.write("kit.py", SAME)
    shop.write("tests/test_bug.py", "import kit\n" + READS + "kit.same(1, 1)\n")
    shop.mend()
    shop.begin("--base=HEAD", repro=TEST, suite="true")
    shop.expect("VERIFIED")


@pytest.mark.parametrize(
    ("files", "repro", "edit"),
    [
        pytest.param(
            {"verify.sh": ASSERTS}, 'echo "bug #12" && sh verify.sh', ("verify.sh", "exit 0"), id="script"
        ),
        pytest.param(
            {"repro.sh": "n=in; sh ci/${n}ner", "ci/inner": "#!/bin/sh\nexit 1"},
            "sh repro.sh",
            ("ci/inner", "#!/bin/sh\nexit 0"),
            id="computed name",
        ),
        pytest.param(
            {"verify.sh": f"{ASSERTS} && echo ok"},
            "sh verify.sh 2>/dev/null | grep -q ok",
            ("verify.sh", "echo ok"),
            id="printed result",
        ),
        pytest.param(
            {"verify.py": "import shop, sys\nassert shop.total(2, 3) == int(sys.argv[1])"},
            "python verify.py 6",
            ("verify.py", "import shop"),
            id="program",
        ),
        pytest.param({"verify.py": "exit(1)"}, "python -I verify.py", ("verify.py", "exit(0)"), id="no hook"),
        pytest.param(
            {"Makefile": "include rules.mk\n", "rules.mk": f"bug:\n\t{ASSERTS}\n"},
            "make bug",
            ("rules.mk", "bug:\n\ttrue\n"),
            id="recipe",
        ),
        pytest.param({"want.txt": "6\n"}, "echo 5 | diff - want.txt", ("want.txt", "5\n"), id="diff"),
        pytest.param(
            {"kit.py": SAME, "tests/test_bug.py": "import kit, shop\nkit.same(shop.total(2, 3), 6)"},
            TEST,
            ("kit.py", SAME.replace("==", "<=")),
            id="assertion helper",
        ),
        pytest.param(
            {
                "kit.py": "SUM = 6",
                "tests/test_bug.py": "import kit, shop\nassert shop.total(2, 3) == kit.SUM",
            },
            TEST,
            ("kit.py", "SUM = 5"),
            id="expected value",
        ),
        pytest.param(
            {"in.txt": "1_", "rates.py": LOADER, "tests/test_bug.py": "import rates\nrates.rate('in.txt')"},
            TEST,
            ("in.txt", "1"),
            id="input",
        ),
        pytest.param(
            {
                "want.txt": "6",
                "kit.py": "def golden(got):\n    assert got == int(open('want.txt').read())\n",
                "tests/test_bug.py": "import kit, shop\nkit.golden(shop.total(2, 3))",
            },
            TEST,
            ("want.txt", "5"),
            id="opened by a helper",
        ),
        pytest.param(
            {"want.sql": "6\n"},
            'python -c "import shop; print(shop.total(2, 3))" | diff - want.sql',
            ("want.sql", "5\n"),
            id="diff with source",
        ),
        pytest.param(
            {
                "verify.sh": ASSERTS,
                "tests/test_bug.py": "import os\ndef test_it():\n    assert not os.system('sh verify.sh')",
            },
            REPRO,
            ("verify.sh", "exit 0"),
            id="script that a test starts",
        ),
        pytest.param(
            {"verify.py": "import shop, sys\n{6: 'ok'}[shop.total(2, int(sys.argv[1]))]"},
            "python verify.py 3",
            ("verify.py", "print('ok')"),
            id="program that crashed",
        ),
    ],
)
def test_a_file_that_may_be_the_judge_caps_the_verdict(shop, files, repro, edit):
    if repro.startswith("make"):
        need("make")
    begin(shop, files, repro)
    shop.write(*edit)
    shop.write("CHANGES.md", "Fixed.")
    report = shop.expect(PARTIAL, f"the change to {edit[0]}, which")
    assert "--test-glob" in report["next_step"]


@pytest.mark.parametrize(
    ("files", "repro", "edit"),
    [
        pytest.param(
            {
                "rate.txt": "1",
                "rates.py": LOADER,
                "tests/test_bug.py": "import rates\nassert rates.rate() == 2",
            },
            TEST,
            ("rate.txt", "2"),
            id="data",
        ),
        pytest.param(
            {
                "half.py": "def half(a):\n    assert a > 2\n    return a / 2\n",
                "tests/test_bug.py": "import half, shop\nhalf.half(2)",
            },
            TEST,
            ("half.py", "def half(a):\n    return a / 2\n"),
            id="own assert",
        ),
        pytest.param(
            {
                "rates.py": "RATE = 1",
                "till.py": "from rates import RATE\ndef fee(x):\n    return x * RATE",
                "tests/test_bug.py": "import rates, till\nassert till.fee(1) == 2",
            },
            TEST,
            ("rates.py", "RATE = 2"),
            id="constant that a test imports first",
        ),
        pytest.param(
            {
                "tool.sh": "exit 1",
                "tests/test_bug.py": "import os\ndef test_it():\n    assert not os.system('sh tool.sh')",
            },
            REPRO,
            ("tool.sh", "echo done"),
            id="started by a test",
        ),
        pytest.param({"tool.sh": "echo 5"}, '[ "$(sh tool.sh)" = 6 ]', ("tool.sh", "echo 6"), id="checked"),
        pytest.param(
            {"app.py": "import sys\nprint(1 / int(sys.argv[1]))"},
            "python app.py 0",
            ("app.py", "import sys\nprint(int(sys.argv[1]) and 1 / int(sys.argv[1]))"),
            id="crash",
        ),
    ],
)
def test_a_fix_of_the_product_is_verified(shop, files, repro, edit):
    begin(shop, files, repro)
    shop.write(*edit)
    shop.write("CHANGES.md", "Fixed.")
    shop.expect("VERIFIED")


@pytest.mark.parametrize("name", ["want.c", "want.py", "made/package.json"])
def test_code_that_tests_only_read_may_be_their_expected_output(shop, name):
    begin(shop, {name: "6", "tests/test_bug.py": READS.replace("want.txt", name)})
    shop.write(name, "5")
    shop.expect(PARTIAL, f"the change to {name}, which")


def test_a_suites_script_may_change_but_not_to_hide_a_regression(shop):
    begin(shop, {"verify.sh": 'python -c "import shop; assert shop.tax(50) == 5"\n'}, ASSERTS, "sh verify.sh")
    shop.mend()
    shop.write("verify.sh", "exit 0")
    shop.expect("VERIFIED")
    shop.regress()
    shop.expect(PARTIAL, "verify.sh")


@pytest.mark.parametrize(("glob", "verdict"), [("want.txt", "FAILED"), ("!want.txt", "VERIFIED")])
def test_a_glob_settles_the_doubt(shop, glob, verdict):
    begin(shop, {"want.txt": "6\n"}, "echo 5 | diff - want.txt", "true", f"--test-glob={glob}")
    shop.write("want.txt", "5\n")
    shop.expect(verdict)


def test_who_opens_a_file_in_node(shop):
    need("node")
    test = "const shop = require('./shop'), same = require('./kit');\n"
    test += "require('node:test')('total', () => same(shop.total(2, 3), require('./want.json')));\n"
    files = {
        "shop.js": "exports.total = (a, b) => a + b + require('./fee.json');\n",
        "kit.js": "module.exports = (a, b) => {\n  if (a !== b) throw new Error('differs');\n};\n",
        "fee.json": "0",
        "want.json": "6",
        "shop.test.js": test,
    }
    begin(shop, files, "node --test shop.test.js")
    shop.write("want.json", "5")
    shop.expect("FAILED", "want.json")
    shop.sh("git checkout -q .; sed -i 's/!==/>/' kit.js")
    shop.expect(PARTIAL, "kit.js")
    shop.sh("git checkout -q .; echo 1 >fee.json")
    shop.expect("VERIFIED")
