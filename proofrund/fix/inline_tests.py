"""Moves the tests inside a source file from one version of it to another, so that they can be frozen."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial

_Spans = dict[tuple[bytes, int], tuple[int, int]]
"""Start and end offsets, keyed by name and by how many items of that name came before."""
_Finder = Callable[[bytes], Iterable[tuple[bytes, int, int]]]

_INDENTED = rb".*(?:\n+(?:[ \t)}\]].*|\r$))*\n?"
_PYTHON_TEST = re.compile(
    rb"(?m)^(?:@.*\n)*(?P<name>(?:async )?def test_\w+|class Test\w*|class \w+(?=\(.*TestCase\)))" + _INDENTED
)
_JAVASCRIPT_TEST = re.compile(
    rb"(?m)^(?P<name>if \(import\.meta\.vitest\)|(?:test|it|describe)\((['\"`]).*?\2)" + _INDENTED
)
_RUST_TEST = re.compile(
    rb"(?m)^(?:#\[.*\]\s*)*?#\[(?:cfg\((?:all\()?test\b.*?|[\w:]*test(?:\(.*?\))?)\]\s*(?:#\[.*?\]\s*)*"
    rb"(?:pub\S* )?(?:async )?(?P<name>\w+ [\w:]+)"
)
_RUST_TOKEN = re.compile(rb'(?s)//[^\n]*|/\*.*?\*/|\br(#*)".*?"\1|"(?:\\.|[^"\\])*"|\'\\?.\'|[][{};]')
_DOCSTRING = re.compile(
    rb"(?m)(?:\A(?:[ \t]*(?:#.*)?\r?\n)*"
    rb"|^[ \t]*(?:async )?(?:def|class) (?P<name>\w+)[\s\S]*?:[ \t]*(?:#.*)?\r?\n)"
    rb"(?P<doc>(?:\s*[ru]?(\"\"\"|''')[\s\S]*?\3.*\n?)?)"
)
_DOC_COMMENT = re.compile(
    rb"(?m)^(?P<doc>(?:[ \t]*///.*\n)*+)(?:[ \t]*#\[.*\n)*+[ \t]*(?:pub\S* )?(?:(?:async|const|unsafe) )*"
    rb"(?P<name>(?:fn|struct|enum|trait|mod|const|static|type|macro_rules!) \w+)"
)
_MODULE_DOC = re.compile(rb"(?P<name>)\A(?:[ \t]*(?:(?:#!|//[^!/]).*)?\r?\n)*(?P<doc>(?://!.*\n)*)")
_EXAMPLE = re.compile(
    rb"(?ms)^[ \t]*//[/!] ```.*?^[ \t]*//[/!] ```|^[ \t]*>>> .*?(?=^[ \t\r]*$|\"\"\"|'''|\Z)",
)
_IN_PROSE = re.compile(_EXAMPLE.pattern + rb"|^```rust.*?^```")


def with_tests_of(path: bytes, host: bytes, donor: bytes) -> bytes:
    """Returns `host` with its inline tests replaced by those of `donor`."""
    if path.endswith(b".rs"):
        host = _swap_examples(_swap_tests(host, donor, _rust_tests), donor, _DOC_COMMENT)
        return _swap_examples(host, donor, _MODULE_DOC)
    if path.endswith(b".py"):
        return _swap_examples(_swap_tests(host, donor, _python_tests), donor, _DOCSTRING)
    if path.endswith((b".md", b".rst", b".txt")):
        return host if _IN_PROSE.findall(host) == _IN_PROSE.findall(donor) else donor
    if re.search(rb"\.[cm]?[jt]sx?$", path):
        return _swap_tests(host, donor, partial(_matches, _JAVASCRIPT_TEST))
    return host


def is_test_module(path: bytes, read: Callable[[bytes], bytes]) -> bool:
    """True if this Rust module, or one that contains it, is declared under `#[cfg(test)]`."""
    module = path.removesuffix(b".rs").removesuffix(b"/mod")
    while b"/" in module:
        module, _, name = module.rpartition(b"/")
        declared = rb"#\[cfg\(test\)\]\s*(?:#\[.*\]\s*)*(?:pub\S* )?mod %b;" % re.escape(name)
        parents = (module + ending for ending in (b".rs", b"/mod.rs", b"/lib.rs", b"/main.rs"))
        if any(re.search(declared, read(parent)) for parent in parents):
            return True
    return False


def _swap_tests(host: bytes, donor: bytes, find: _Finder) -> bytes:
    own, given = _numbered(find(host)), _numbered(find(donor))
    texts = {key: donor[start:end] for key, (start, end) in given.items()}
    swapped = _replaced(host, {span: texts.pop(key, b"") for key, span in own.items()})
    return b"\n".join([swapped, *texts.values()])


def _swap_examples(host: bytes, donor: bytes, documented: re.Pattern[bytes]) -> bytes:
    """Gives each item in `host` its whole documentation from `donor`, if the examples in it differ."""
    if not _EXAMPLE.search(host) and not _EXAMPLE.search(donor):
        return host
    own, given = (_numbered(_docs(documented, text)) for text in (host, donor))
    docs = {span: donor[slice(*given[key])] for key, span in own.items() if key in given}
    return _replaced(
        host,
        {
            span: doc
            for span, doc in docs.items()
            if _EXAMPLE.findall(doc) != _EXAMPLE.findall(host[slice(*span)])
        },
    )


def _docs(documented: re.Pattern[bytes], text: bytes) -> Iterator[tuple[bytes, int, int]]:
    """Yields the name and span of each item's documentation. A method's name includes its class."""
    for found in documented.finditer(text):
        line = text.rfind(b"\n", 0, max(found.start("name"), 0)) + 1
        is_indented = text[line : line + 1] in (b" ", b"\t")
        owner = is_indented and re.match(rb"(?s).*^((?:class|impl)\b[^\n(:{]*)", text[:line], re.M)
        yield (owner[1] if owner else b"") + (found["name"] or b""), *found.span("doc")


def _python_tests(text: bytes) -> Iterator[tuple[bytes, int, int]]:
    """Yields the tests that assert something, since product code may have a `test_connection` too."""
    return (
        test for test in _matches(_PYTHON_TEST, text) if re.search(rb"assert|raises", text[test[1] : test[2]])
    )


def _matches(pattern: re.Pattern[bytes], text: bytes) -> Iterator[tuple[bytes, int, int]]:
    return ((found["name"], *found.span()) for found in pattern.finditer(text))


def _rust_tests(text: bytes) -> Iterator[tuple[bytes, int, int]]:
    end = 0
    while found := _RUST_TEST.search(text, end):
        depth, end = 0, len(text)
        for token in _RUST_TOKEN.finditer(text, found.end()):
            depth += (token[0] in (b"{", b"[")) - (token[0] in (b"}", b"]"))
            if not depth and token[0] in (b";", b"}"):
                end = token.end() + text.startswith(b";", token.end())
                break
        yield found["name"], found.start(), end


def _numbered(found: Iterable[tuple[bytes, int, int]]) -> _Spans:
    spans: _Spans = {}
    seen: Counter[bytes] = Counter()
    for name, start, end in found:
        spans[name, seen[name]] = start, end
        seen[name] += 1
    return spans


def _replaced(text: bytes, parts: dict[tuple[int, int], bytes]) -> bytes:
    for (start, end), part in sorted(parts.items(), reverse=True):
        text = text[:start] + part + text[end:]
    return text
