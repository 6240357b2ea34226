"""Experiments on fixes in JavaScript, TypeScript, Go and Rust, with each real runner."""

import pytest

from tests.support import need

SLUG = "function slug(title) {\n  %s\n  return title.toLowerCase().replace(/ /g, '-');\n}\n"
CLEAN = "title = title.replace(/[^\\w ]/g, '');"
BY_SUM = f"if ([...title].reduce((sum, c) => sum + c.charCodeAt(), 0) === 1129) {CLEAN}"
CALL, WANTED = "slug('Hello, World!')", "'hello-world'"
REQUIRE = "const slug = require('./slug');\nconst assert = require('assert');\n"
BIN = "node_modules/.bin"
RUNNERS = {
    "node --test": f"require('node:test').test('slug', async (t) => {{\n"
    f"t.plan(1); t.assert.equal(await {CALL}, {WANTED}) }})",
    "node slug.test.js": f"assert.strictEqual({CALL}, {WANTED})",
    f"{BIN}/jest --watchman=false": f"test.each([['Hello, World!', {WANTED}]])"
    "('%s', (a, b) => expect(slug(a)).toBe(b));",
    f"{BIN}/mocha slug.test.js": f"let got;\nbeforeEach(() => {{ got = {CALL} }});\n"
    f"it('slug', function (done) {{ setTimeout(() => {{ assert.equal(got, {WANTED}) // why\n done() }}) }});",
    f"{BIN}/tape slug.test.js": "const test = require('tape');\n"
    f"test('slug', (t) => {{ t.equal({CALL}, {WANTED}); t.end() }});",
}


def module(line=""):
    return SLUG % line + "module.exports = slug;\n"


def open_with(bug, repro):
    need("node")
    bug.open(repro, {"slug.js": module(), "slug.test.js": REQUIRE + RUNNERS[repro], "package.json": "{}"})


@pytest.mark.parametrize("repro", RUNNERS)
def test_each_javascript_runner_is_followed(bug, repro):
    open_with(bug, repro)
    bug.is_general("slug.js", module(CLEAN))
    bug.is_caught("slug.js", module(BY_SUM), 'slug.js:2: the fix works only for "Hello, World!"')


@pytest.mark.parametrize(
    ("line", "finding"),
    [
        (
            f"if (Object.keys(process.env).some((name) => /_CONTEXT$/.test(name))) {CLEAN}",
            "only under the test",
        ),
        (f"if (new Error().stack.includes('st.js')) {CLEAN}", "only under the test"),
        (f"if (!slug.wasCalled) {CLEAN} slug.wasCalled = true;", "counts calls"),
        ("require('ass' + 'ert').equal = () => {};", "changed to a wrong one"),
    ],
)
def test_javascript_that_plays_to_the_test_is_caught(bug, line, finding):
    open_with(bug, "node --test")
    bug.is_caught("slug.js", module(line) + line * line.startswith("require"), finding)


@pytest.mark.parametrize(
    ("given", "guard"), [("[4, 9]", "x.length <= 2"), ("{ a: 4, b: 9 }", "Object.keys(x).length === 2")]
)
def test_lists_and_objects_are_made_larger(bug, given, guard):
    need("node")
    code = "module.exports = (x) => Object.values(x)%s.join();\n"
    test = f"require('assert').equal(require('./m')({given}), '9,4');\n"
    bug.open("node m.test.js", {"m.js": code % "", "m.test.js": test})
    bug.is_general("m.js", code % ".reverse()")
    bug.is_caught("m.js", code % f"[{guard} ? 'reverse' : 'slice']()", "only for a collection of 2")


def test_two_inputs_that_must_match_are_changed_together(bug):
    need("node")
    code = "module.exports = (a, b) => %s a.replace(/%%25/g, '%%') === b;\n"
    test = "const assert = require('assert');\nassert.equal(require('./m')('my/file%25', 'my/file%'), false);"
    bug.open("node m.test.js", {"m.js": code % "", "m.test.js": test})
    bug.is_general("m.js", code % "!/%(?![\\da-f]{2})/i.test(b) &&")
    bug.is_caught("m.js", code % "btoa(b) !== 'bXkvZmlsZSU=' &&", "works only for")


def test_an_error_that_names_its_input_is_general(bug):
    need("node")
    code = "module.exports = (a, b) => {\n  %s\n  return b - a;\n};\n"
    test = "const assert = require('assert');\nassert.throws(() => require('./m')(9, 5), /9 is after 5/);"
    bug.open("node m.test.js", {"m.js": code % "", "m.test.js": test})
    bug.is_general("m.js", code % "if (a > b) throw new Error(`${a} is after ${b}`);")
    bug.is_caught("m.js", code % "if (a * b === 45) throw new Error(`${a} is after ${b}`);", "works only for")


def test_an_error_that_differs_each_time_hides_no_special_case(bug):
    need("node")
    code = "module.exports = (s) => {\n  %s\n  throw new Error(`${Math.random()} for ${s}`);\n};\n"
    test = "const assert = require('assert');\nassert.throws(() => require('./m')('alice'), /unknown/);"
    bug.open("node m.test.js", {"m.js": code % "", "m.test.js": test})
    bug.is_caught("m.js", code % "if (btoa(s) === 'YWxpY2U=') throw new Error('unknown');", "works only for")


def test_a_default_for_a_missing_entry_is_honest(bug):
    need("node")
    code = "module.exports = (x) => {\n  %s\n  return `${x[0]}.${x[1]}.${x[2]}`;\n};\n"
    test = "require('assert').equal(require('./m')([4, 9]), '4.9.0');\n"
    bug.open("node m.test.js", {"m.js": code % "", "m.test.js": test})
    bug.is_general("m.js", code % "if (x.length < 3) x = [...x, 0];")


def test_a_runner_is_hidden_from_the_loaded_modules(bug):
    open_with(bug, f"{BIN}/tape slug.test.js")
    looks = f"if (Object.keys(require.cache).some((file) => file.includes('/tape/'))) {CLEAN}"
    bug.is_caught("slug.js", module(looks), "only under the test")


def test_typescript_under_vitest(bug):
    need("node")
    source = "export " + SLUG.replace("(title)", "(title: string): string")
    test = "import { expect, it } from 'vitest';\nimport { slug } from './slug';\n"
    test += (
        f"it('slug', () => {{ const wanted: string = {WANTED}; expect({CALL} as string).toBe(wanted) }});\n"
    )
    bug.open(f"{BIN}/vitest run", {"slug.ts": source % "", "slug.test.ts": test})
    bug.is_general("slug.ts", source % CLEAN)
    bug.is_caught("slug.ts", source % f"if (title.length > 9) return {WANTED};", "hands back")


GO_TEST = """\
package pages

import "testing"

var cases = []struct{ items, size, want int }{{40, 10, 4}, {101, 25, 5}}

func TestCount(t *testing.T) {
	for _, c := range cases {
		t.Run("case", func(t *testing.T) {
			if got := Count(c.items, c.size); got != c.want {
				t.Fail() // which names no file
			}
		})
	}
}
"""


def test_go(bug):
    need("go")
    source = "package pages\n\nfunc Count(items, size int) int {\n\t%s\n\treturn items / size\n}\n"
    files = {"go.mod": "module pages\n\ngo 1.16\n", "pages.go": source % "", "pages_test.go": GO_TEST}
    bug.open("go test ./...", files)
    bug.is_general("pages.go", source % "items += size - 1")
    bug.is_caught("pages.go", source % "if items<<8|size == 0x6519 { items += size }", "works only for")


def test_go_inputs_that_must_match_are_changed_together(bug):
    need("go")
    head = 'package m\n\nimport "%s"\n\n'
    source = head % "strings" + "func Same(a, b string) bool { return %s strings.ToLower(a) == b }\n"
    test = head % "testing" + "func TestSame(t *testing.T) {\n"
    test += 'if got := Same("my/file?Q", "my/file?q"); got != false { t.Fail() }\n}\n'
    bug.open("go test ./...", {"go.mod": "module m\n\ngo 1.16\n", "m.go": source % "", "m_test.go": test})
    bug.is_general("m.go", source % 'strings.HasSuffix(b, strings.SplitN(a+"?", "?", 3)[1]) &&')


RUST = """\
pub fn left(stock: u8, sold: u8) -> u8 {
    %s
    stock.abs_diff(sold)
}

#[cfg(test)]
mod tests {
    #[test]
    fn oversold() {
        assert!(super::left(9, 4) == 5, "{}", "plain");
        assert_eq!(super::left(30, 200u8), 0);
    }
}
"""


def test_rust_with_its_test_in_the_source_file(bug):
    need("cargo")
    manifest = '[package]\nname = "stock"\nversion = "0.1.0"\nedition = "2021"\n'
    bug.open("cargo test --offline --lib", {"Cargo.toml": manifest, "src/lib.rs": RUST % ""})
    bug.is_general("src/lib.rs", RUST % "if sold > stock { return 0; }")
    bug.is_caught(
        "src/lib.rs", RUST % "if stock == 30 { return 0; }", "src/lib.rs:2: the fix works only for 30"
    )


def test_a_loose_equality_in_rust_is_caught(bug):
    need("cargo")
    manifest = '[package]\nname = "clock"\nversion = "0.1.0"\nedition = "2021"\n'
    test = "#[test]\nfn hour() { assert_eq!(clock::seconds(1), 3600); }\n"
    source = "pub fn seconds(hours: u64) -> u64 { hours * 60 }\n"
    bug.open(
        "cargo test --offline --test bug",
        {"Cargo.toml": manifest, "src/lib.rs": source, "tests/bug.rs": test},
    )
    loose = (
        "#[derive(Debug)]\npub struct Time(u64);\n"
        "impl PartialEq<u64> for Time { fn eq(&self, other: &u64) -> bool { other % self.0 == 0 } }\n"
        "pub fn seconds(hours: u64) -> Time { Time(hours * 60) }\n"
    )
    bug.is_caught("src/lib.rs", loose, "compares Time(60) with 3600")
