"""A small Python project with a bug, and the words for fixing it."""

from tests.support import Repo

PYTEST = "python -m pytest -q"
REPRO, SUITE = f"{PYTEST} tests/test_bug.py", f"{PYTEST} tests/test_rest.py"
BUG_TEST = "import shop\n\n\ndef test_total():\n    assert shop.total(2, 3) == 6\n"
REST = "import shop\n\n\ndef test_tax():\n    assert shop.tax(50) == 5\n"
REST += "\n\ndef test_no_tax():\n    assert not shop.tax(0)\n"
CODES = {"VERIFIED": 0, "FAILED": 1, "PARTIALLY VERIFIED": 2, "UNVERIFIED": 3, "BLOCKED": 4}


class Shop(Repo):
    @classmethod
    def make(cls, path):
        shop = cls.empty(path)
        shop.write(".gitignore", "__pycache__/\n.venv/\nignored/\n")
        shop.write(
            "shop.py", "def total(price, n):\n    return price + n\n\n\ndef tax(x):\n    return x // 10\n"
        )
        shop.write("tests/test_bug.py", BUG_TEST)
        shop.write("tests/test_rest.py", REST)
        shop.commit()
        return shop

    def edit(self, name, old, new):
        text = (self.path / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new))

    def mend(self):
        self.edit("shop.py", "price + n", "price * n")

    def regress(self):
        self.edit("shop.py", "x // 10", "x // 5")

    def begin(self, *options, repro=REPRO, suite=SUITE, **how):
        return self.proofrun(
            "fix", "init", "--repro", repro, *(["--suite", suite] if suite else []), *options, **how
        )

    def expect(self, verdict, reason="", *options, **how):
        """Checks the fix, once unless told otherwise, and gives the report."""
        report = self.json("fix", "check", "--reruns=1", *options, exits=None, **how)
        assert (report["verdict"], report["exit_code"]) == (verdict, CODES[verdict]), report["reasons"]
        assert reason in " ".join(report["reasons"])
        return report
