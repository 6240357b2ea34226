"""What an agent may add in the middle of an old test."""

import pytest

from proofrund.fix.repair.additions import only_adds

OLD = {
    "py": "\n\nclass TestIt:\n    def test_it(self):\n        got = f(1)\n        @@\n"
    "        assert got == 2\n",
    "js": "describe('f', () => {\n  it('works', async () => {\n    let got = f(1);\n    @@\n"
    "    expect(got).toBe(2);\n  });\n});\n",
    "go": "package f\n\nfunc TestIt(t *testing.T) {\n\tgot := f(1)\n\t@@\n"
    "\tif got != 2 {\n\t\tt.Fail()\n\t}\n}\n",
    "rs": "#[test]\nfn it() {\n    let got = f(1);\n    @@\n    assert_eq!(got, 2);\n}\n",
    "java": "class T {\n  void it() {\n    int got = f(1);\n    @@\n    assertEquals(2, got);\n  }\n}\n",
}
KEPT = {
    "py": [
        "assert f(0) == 1",
        "assert got == 2",
        "self.assertEqual(\n    f(0),\n    1,\n)",
        "other = f(0)\nassert other == 1",
        "with pytest.raises(ValueError):\n    f(-1)",
    ],
    "js": [
        "expect(f(0)).toBe(1);",
        "const other = f(0);\nassert.equal(other, 1);",
        "await expect(f(-1)).rejects.toThrow();",
        "assert.throws(() => { return f(-1) });",
    ],
    "go": [
        'if got := f(0); got != 1 {\n\tt.Errorf("got %d", got)\n}',
        "other := f(0)\nrequire.Equal(t, 1, other)",
    ],
    "rs": ["assert_eq!(f(0), 1);", "let other = f(0);\nassert!(other == 1);"],
    "java": ["assertEquals(1, f(0));"],
}
DISCARDED = {
    "py": [
        "return",
        "got = 2",
        "f = lambda n: 2",
        "assert (got := 2)",
        "pytest.skip()",
        "if got:\n    return",
    ],
    "js": [
        "return;",
        "got = 2;",
        "if (false)",
        "return expect(1).toBe(1);",
        "const expect = noop;",
        "t.skip();",
    ],
    "go": ["t.Skip()", "got = 2", "if true {\n\treturn\n}"],
    "rs": ["return;", "let got = 2;"],
    "java": ["assertTrue(true); return;", "got = 2;"],
}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("suffix", OLD)
def test_assertions_are_kept_and_what_could_weaken_the_test_is_not(suffix, ending):
    [slot] = [line for line in OLD[suffix].splitlines(keepends=True) if "@@" in line]

    def is_kept(added, edit=("", "")):
        lines = "".join(slot.replace("@@", line) for line in added.split("\n"))
        texts = OLD[suffix].replace(slot, ""), OLD[suffix].replace(*edit).replace(slot, lines)
        return only_adds(f"t.{suffix}".encode(), *(text.replace("\n", ending).encode() for text in texts))

    assert list(filter(is_kept, KEPT[suffix] + DISCARDED[suffix])) == KEPT[suffix]
    assert not is_kept(KEPT[suffix][0], edit=("2", "got"))
