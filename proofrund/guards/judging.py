"""Proves a project's guards by their examples, and applies them to the new text in some edits."""

import codecs
import os
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from proofrund.canary.mutation.changed_lines import changed_lines
from proofrund.checks.exemptions import exemptions_in
from proofrund.guards import commands, silent_skip, typed_scope
from proofrund.guards.limits import MAX_BYTES, TimeLimit
from proofrund.guards.reading import may_be_source, source_name
from proofrund.guards.records import CannotTellError, Edit, GuardResult, Hit, Span
from proofrund.kernel.config.model import BUILT_IN_GUARDS, CONFIG_NAME
from proofrund.kernel.fingerprint.patterns import Patterns, from_root
from proofrund.kernel.host import pattern_search
from proofrund.kernel.host.process import Caller
from proofrund.kernel.syntax import language_of
from proofrund.kernel.text import storable
from proofrund.kernel.worktree import Project

_BUILT_IN = {"silent-skip": silent_skip.spans, "typed-scope": typed_scope.spans}
_QUOTED_LENGTH = 200
_UTF16_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE


class Judge:
    """One guard of a project. `caller` runs its command, and is None if that may not run."""

    def __init__(self, project: Project, name: str, caller: Caller | None) -> None:
        self.project, self.name, self.guard = project, name, project.config.guards[name]
        self._caller = caller
        files = self.guard.files
        if all(pattern.startswith("!") for pattern in files):
            files = (".", *files)
        self._files = Patterns(from_root(files, os.fsdecode(project.folder)))

    def covers(self, path: bytes) -> bool:
        """A config is left out, since it holds the examples."""
        if self.name in _BUILT_IN and not may_be_source(path):
            return False
        return os.path.basename(path) != CONFIG_NAME.encode() and self._files.match(path)

    def judge(self, edits: Sequence[Edit]) -> GuardResult:
        result = GuardResult(self.name, problem=self.disproof())
        for edit in () if result.problem else edits:
            if not self.covers(edit.path) or _is_binary(edit):
                continue
            if self.name in _BUILT_IN and not source_name(edit.path, edit.new):
                continue
            if len(edit.new) > MAX_BYTES:
                result.problem = f"{storable(edit.path)} is over 8 MB; leave it out with the guard's `files`"
                continue
            was_judged = len(edit.old) <= MAX_BYTES and self.covers(edit.old_path or edit.path)
            old = _plain(edit.old) if was_judged else b""
            try:
                hits = self._hits(edit._replace(old=old, new=_plain(edit.new)))
            except CannotTellError as error:  # the other files could each take as long
                result.problem = f"could not judge {storable(edit.path)}: {error}"
                break
            result.flagged += [hit for hit in hits if not hit.exempt_because]
            result.exempt += [hit for hit in hits if hit.exempt_because]
        return result

    def disproof(self) -> str | None:
        """Returns why the guard cannot be trusted, or None if each example comes out right."""
        if self.guard.command and not self._caller:
            return "its command runs unasked only after `proofrun allow`; `proofrun gate` runs it"
        examples = [(text, True) for text in self.guard.flags] + [(text, False) for text in self.guard.leaves]
        for example, must_flag in examples:
            shown = f"its `{'flags' if must_flag else 'leaves'}` example {example[:_QUOTED_LENGTH]!r}"
            try:
                if self._flags_example(example) != must_flag:
                    return f"config error: it {'misses' if must_flag else 'catches'} {shown}"
            except CannotTellError as error:
                return f"config error: on {shown}, {error}"
        return None

    def _flags_example(self, example: str) -> bool:
        if self.guard.pattern:
            return _pattern_flags(self.guard.pattern, example)
        return self._run(b"", _plain(example.encode())) is not None

    def _run(self, path: bytes, text: bytes) -> list[int] | None:
        assert self._caller
        file = path and os.path.relpath(b"/" + path, b"/" + self.project.folder)
        return commands.flagged_lines(self.guard.command, self.project.path, self._caller, file, text)

    def _spans(self, path: bytes, text: bytes) -> list[Span] | None:
        """Returns None if a command flags the text without naming a line."""
        if not text:
            return []
        if self.guard.pattern:
            return _matches(self.guard.pattern, text)
        if not self.guard.command:
            source = source_name(path, text)
            return list(_BUILT_IN[self.name](source, text, TimeLimit())) if source else []
        lines = self._run(path, text)
        return None if lines == [] else [Span(line, line) for line in lines or ()]

    def _hits(self, edit: Edit) -> list[Hit]:
        if (spans := self._spans(edit.path, edit.new)) == []:
            return []
        reasons = {e.line: e.reason for e in exemptions_in(edit.path, edit.new) if e.guard == self.name}
        if spans is None:
            spans = self._located(edit, reasons)
        else:
            spans = list(_new_spans(edit, spans, self._spans(edit.old_path or edit.path, edit.old) or []))
        hits = []
        for first, last, detail in sorted(spans):
            reason = next((reasons[line] for line in range(first, last + 1) if line in reasons), None)
            message = ": ".join(filter(None, (self.guard.message or BUILT_IN_GUARDS[self.name], detail)))
            hits.append(Hit(self.name, storable(edit.path), first, message, reason))
        return hits

    def _located(self, edit: Edit, exempt: dict[int, str]) -> list[Span]:
        """Finds the line for a command that names none, by giving it parts of the text."""
        lines, changed = edit.new.split(b"\n"), _changed(edit)

        def flags(numbers: Sequence[int]) -> bool:
            return self._run(edit.path, b"".join(lines[n - 1] + b"\n" for n in numbers)) is not None

        added = sorted(changed - exempt.keys())
        found = [n for n in sorted(changed & exempt.keys()) if flags([n])]
        kept = [n for n in range(1, len(lines)) if n not in exempt]
        if added and flags(added):
            found.append(added[bisect_left(range(1, len(added)), True, key=lambda n: flags(added[:n]))])
        elif flags(kept) and self._spans(edit.old_path or edit.path, edit.old) == []:
            found.append(next(iter(added or kept), 1))  # only old and new lines together are flagged
        return [Span(line, line) for line in found]


def _plain(text: bytes) -> bytes:
    if text.startswith(_UTF16_MARKS):
        text = text.decode("utf-16", errors="replace").encode()
    text = text.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    return text and text.removesuffix(b"\n") + b"\n"


def _is_binary(edit: Edit) -> bool:
    return b"\0" in edit.new[:8000] and not (language_of(edit.path) or edit.new.startswith(_UTF16_MARKS))


def _matches(pattern: str, text: bytes) -> list[Span]:
    try:
        found = pattern_search.matching_lines(pattern, text.decode(errors="replace").removesuffix("\n"))
    except re.error as error:
        raise CannotTellError(f"its pattern is not a regular expression ({error})") from None
    except TimeoutError:
        raise CannotTellError(f"its pattern is too slow (over {pattern_search.CPU_SECONDS} s)") from None
    if len(found) > pattern_search.MAX_MATCHES:
        raise CannotTellError(f"its pattern matches over {pattern_search.MAX_MATCHES:,} lines")
    return [Span(first, last) for first, last in found]


@lru_cache(maxsize=1024)
def _pattern_flags(pattern: str, example: str) -> bool:
    return bool(_matches(pattern, _plain(example.encode())))


def _changed(edit: Edit) -> set[int]:
    return changed_lines({b"file": (edit.old, edit.new)}).get(b"file", set())


def _new_spans(edit: Edit, now: list[Span], before: list[Span]) -> Iterator[Span]:
    """Yields the spans that the old text did not have. Moving or indenting one does not make it new.

    Comparing findings, and not only lines, also catches one that a deletion or a new name brought about.
    """

    def texts(text: bytes, spans: list[Span]) -> list[tuple[str | bytes, ...]]:
        lines = text.split(b"\n")
        return [(span.detail, *map(bytes.strip, lines[span.first - 1 : span.last])) for span in spans]

    known, alike = Counter(texts(edit.old, before)), defaultdict(list)
    for text, span in zip(texts(edit.new, now), now, strict=True):
        alike[text].append(span)
    is_ambiguous = any(0 < known[text] < len(spans) for text, spans in alike.items())
    changed = _changed(edit) if is_ambiguous else set()
    for text, spans in alike.items():
        spans.sort(key=lambda span: not changed.isdisjoint(range(span.first, span.last + 1)))
        yield from spans[known[text] :]
