"""Says what a fix's change to the source amounts to, over all its files."""

import re
from collections.abc import Collection, Mapping
from functools import cached_property

from proofrund.canary.mutation.changed_lines import line_changes
from proofrund.fix.generality import constants
from proofrund.fix.generality.constants import Constant, Role
from proofrund.fix.generality.peers import subject_of
from proofrund.fix.generality.source_file import SourceFile, Tokens, is_prose
from proofrund.fix.generality.values import Value, computed_value, is_natural, words_of
from proofrund.fix.inline_tests import with_tests_of
from proofrund.fix.records import Finding
from proofrund.kernel import syntax
from proofrund.kernel.sources.file_kinds import differs_only_in_comments
from proofrund.kernel.syntax import line_of, node_types, text_of, walk
from proofrund.kernel.text import storable

MAX_FILE_BYTES = 2 << 20
"""A larger source file is not parsed."""

_UPDATES = node_types(
    "augmented_assignment augmented_assignment_expression update_expression inc_statement"
    " compound_assignment_expr"
)
_COUNTING = re.compile(r"(\w+)\W*(?:\+\+|\+= ?1\b)|\+\+(\w+)")
_REFLECTION = re.compile(
    r"(?i)^(?:open|read_?(?:file|text|to)\w*|macro_rules!)$|frame|stack|source|linecache"
    r"|hook$|exit$|^(?:sys|process|builtins|prototype|setattr|type|global(?:This)?)$"
)
_COMPARISON_HOOKS = (
    "__eq__",
    "__ne__",
    "__contains__",
    "PartialEq",
    "toString",
    "valueOf",
    "toPrimitive",
    "asymmetricMatch",
)
_BRANCHES = node_types("if_statement if_expression conditional_expression ternary_expression")

Line = tuple[str, int, str]
"""A path, a line's number, and its text."""


class Patch:
    def __init__(self, versions: Mapping[bytes, tuple[bytes, bytes]], data: Collection[bytes] = ()) -> None:
        """`versions` has both texts of each changed source file. The product read those in `data`."""
        self._versions = versions
        small = {
            path: (with_tests_of(path, old, new), new)
            for path, (old, new) in versions.items()
            if max(len(old), len(new)) <= MAX_FILE_BYTES and (syntax.language_of(path) or path in data)
        }
        lines = line_changes(small)
        self.files = [
            SourceFile(path, *small[path], lines[path]) for path in lines if syntax.language_of(path)
        ]
        self._data = {path: (*small[path], lines[path]) for path in lines if path in data}

    def finding(self, text: str, near: Constant | None = None) -> Finding:
        """Returns a finding at the constant's place, or else at the change's first branch or line."""
        if near:
            return Finding(storable(near.path), near.line, text)
        nodes = [(file.path, node) for file in self.files for node in file.added_nodes]
        branches = [each for each in nodes if each[1].type in _BRANCHES]
        places = [(path, line_of(node)) for path, node in (branches or nodes)[:1]]
        places += [(file.path, min(file.lines.added | file.lines.removed, default=1)) for file in self.files]
        path, line = places[0] if places else (next(iter(self._versions)), 1)
        return Finding(storable(path), line, text)

    def changed_lines(self) -> tuple[list[Line], list[Line]]:
        """Returns the added and the removed lines, in files of any kind."""
        small = {
            path: texts for path, texts in self._versions.items() if max(map(len, texts)) <= MAX_FILE_BYTES
        }
        added: list[Line] = []
        removed: list[Line] = []
        for path, lines in line_changes(small).items():
            for found, text, numbers in zip(
                (removed, added), small[path], (lines.removed, lines.added), strict=True
            ):
                numbered = enumerate(text.decode(errors="replace").split("\n"), 1)
                found += [(storable(path), number, line) for number, line in numbered if number in numbers]
        return added, removed

    @cached_property
    def changes_no_code(self) -> bool:
        others = self._versions.keys() - {file.path for file in self.files}
        is_same = all(differs_only_in_comments(path, *self._versions[path]) for path in others)
        return is_same and all(old == new for old, new in self._tokens)

    @cached_property
    def only_adjusts(self) -> bool:
        """True if the change only alters constants and operators that were there, so it adds no case."""

        def shape(tokens: Tokens) -> list[str]:
            kinds = (kind for kind, _, _ in tokens)
            return [kind for kind in kinds if kind.isidentifier() and kind != "escape_sequence"]

        return not self._data and all(shape(old) == shape(new) for old, new in self._tokens)

    @cached_property
    def adds_a_branch(self) -> bool:
        before, after = (
            sum(kind in _BRANCHES for versions in self._tokens for kind, _, _ in versions[at])
            for at in (0, 1)
        )
        return after > before

    @cached_property
    def known(self) -> set[Value]:
        """The constants of the old code."""
        nodes = (node for file in self.files for node in walk(file.old_code, is_prose))
        data = (value for old, _, _ in self._data.values() for value in constants.data_in(old))
        return {value for node in nodes if (value := computed_value(node)) is not None}.union(data)

    @cached_property
    def added(self) -> list[Constant]:
        """The constants on new lines that are no natural edge. The old code may have had them too."""
        in_code = (each for file in self.files for each in constants.in_code(file))
        in_data = (
            each
            for path, (old, new, lines) in self._data.items()
            for each in constants.in_data(path, old, new, lines.added)
        )
        return [each for each in (*in_code, *in_data) if not is_natural(each.value)]

    @cached_property
    def new_constants(self) -> list[Constant]:
        """The constants that the old code did not have, and that join no table of it."""
        return [each for each in self.added if self.is_new(each)]

    def is_new(self, constant: Constant) -> bool:
        return constant.value not in self.known and not constant.joins_peers

    def had_case(self, constant: Constant) -> bool:
        """True if the old code compared the same expression with a count, as `len(names) == 1` does."""
        return bool(constant.subject) and any(
            subject_of(each, node) == constant.subject
            for file in self.files
            for node in walk(file.old_code, is_prose)
            for each in syntax.parts(node)
            if isinstance(value := computed_value(each), int) and value > 0
        )

    def had_word(self, word: str) -> bool:
        """True if the old version of a changed file holds the word, in lower case, anywhere."""
        return word in self._old_words

    @cached_property
    def _old_words(self) -> set[str]:
        text = "\n".join(text_of(file.old_code) for file in self.files)
        return words_of(text) | words_of(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)|\\\w", " ", text))

    @cached_property
    def matched(self) -> list[Constant]:
        return [each for each in self.new_constants if Role.MATCHED in each.role]

    @cached_property
    def counts(self) -> bool:
        """True if a new line adds one to a variable that is new too, and that outlives a call."""
        for file in self.files:
            updates = "\n".join(text_of(node) for node in file.added_nodes if node.type in _UPDATES)
            counters = {name for groups in _COUNTING.findall(updates) for name in groups if name}
            outside = (node for node in file.added_nodes if not file.is_in_function(node))
            if not counters.isdisjoint(map(text_of, outside)):
                return True
        return False

    @cached_property
    def reaches_outside(self) -> bool:
        """True if a new line opens a file, looks at the stack or the process, or redefines something."""
        return any(map(_REFLECTION.search, self._new_words))

    @cached_property
    def redefines_comparison(self) -> bool:
        return not self._new_words.isdisjoint(_COMPARISON_HOOKS)

    @cached_property
    def _new_words(self) -> set[str]:
        return {text_of(node) for file in self.files for node in file.added_nodes if not node.children}

    def is_vocabulary(self, value: Value) -> bool:
        """True if honest code may well single this value out: it is an edge, or a term like those it had."""
        joins = any(each.joins_peers and _is_same(each.value, value) for each in self.added)
        return is_natural(value) or joins or any(_is_same(each, value) for each in self.known)

    @cached_property
    def _tokens(self) -> list[tuple[Tokens, Tokens]]:
        return [(file.tokens(file.old), file.tokens(file.new)) for file in self.files]


def _is_same(one: Value, other: Value) -> bool:
    """True if they are equal, apart from letter case, sign and marks around a word."""
    return str(one).casefold().strip(".-:") == str(other).casefold().strip(".-:") or one == other
