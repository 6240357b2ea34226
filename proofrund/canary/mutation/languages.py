"""Lists, for each language, the tree-sitter nodes that may be mutated and those that may not."""

import re
from typing import NamedTuple

from proofrund.kernel import syntax
from proofrund.kernel.syntax import node_types


class Language(NamedTuple):
    untouched: frozenset[str]
    """Node types that hold no behaviour: imports, types, attributes."""
    untouched_text: dict[str, re.Pattern[bytes]]
    """By node type, patterns for the start of code to leave alone, such as tests and assertions."""
    droppable: dict[str, re.Pattern[bytes]]
    """By node type, patterns for statements that can be dropped without leaving a name undeclared."""
    nothing: bytes
    """The statement that does nothing."""
    negated: bytes = b"!(%b)"
    no_value: bytes | None = None
    comment: bytes = b"//"
    path: bytes = b""
    """A file in this language. Its ending selects the grammar."""


def _starts(**patterns: bytes) -> dict[str, re.Pattern[bytes]]:
    return {node_type: re.compile(pattern, re.DOTALL) for node_type, pattern in patterns.items()}


_PYTHON = Language(
    node_types(
        "import_statement import_from_statement future_import_statement type type_alias_statement"
        " type_parameter assert_statement"
    ),
    _starts(
        expression_statement=rb"[rRbBuU]{0,2}['\"].*['\"]\Z|\.\.\.\Z|__all__\b|\w+\s*:[\s\w.]*TypeAlias\b",
        function_definition=rb"(async\s+)?def\s+test(_|\b)",
        decorated_definition=rb"@pytest\.",
        class_definition=rb"class\s+(Test[A-Z_]|\w+\([\w.]*TestCase\))",
        if_statement=rb"if\s+((typing\.)?TYPE_CHECKING|__name__\s*==)",
        call=rb"(importlib\.)?(import_module|__import__)\(|(typing\.)?(TypeVar|NewType|ParamSpec)\(",
    ),
    _starts(
        expression_statement=rb"(?![\w\s,]+(:|=(?!=))|\()",
        return_statement=rb"return\b(?!\s*(None)?\Z)",
        raise_statement=b"",
        break_statement=b"",
        continue_statement=b"",
        delete_statement=b"",
    ),
    b"pass",
    b"not (%b)",
    b"None",
    b"#",
)
_JAVASCRIPT = Language(
    node_types(
        "import_statement export_clause type_annotation type_alias_declaration interface_declaration"
        " type_arguments type_parameters ambient_declaration literal_type function_signature"
    ),
    _starts(
        expression_statement=rb"['\"]|(test|it|describe|suite|expect|assert|console\.assert|require)\b[\w.]*\(",
        call_expression=rb"(require|import)\s*\(",
        variable_declarator=rb"[^=]*=\s*(await\s+)?(require|import)\s*\(",
        if_statement=rb"if\s*\(\s*(import\.meta\.(vitest|main)|require\.main)\b",
    ),
    _starts(
        expression_statement=rb"(?!(module\.)?exports\b|super\()",
        return_statement=rb"return\b(?!\s*(undefined)?;?\Z)",
        throw_statement=b"",
        break_statement=b"",
        continue_statement=b"",
    ),
    b"{}",
    no_value=b"undefined",
)
_GO = Language(
    node_types("import_declaration package_clause type_declaration array_type"),
    {},
    _starts(
        expression_statement=b"",
        assignment_statement=rb"(?!_\s*=)",
        inc_statement=b"",
        dec_statement=b"",
        defer_statement=b"",
        break_statement=b"",
        continue_statement=b"",
    ),
    b"_ = 0",  # unlike an empty block, this is valid in a loop's header
)
_RUST = Language(
    node_types(
        "use_declaration extern_crate_declaration attribute_item inner_attribute_item type_item"
        " type_arguments type_parameters array_type token_tree macro_definition extern_modifier"
    ),
    _starts(
        expression_statement=rb"(debug_)?assert\w*!",
        **dict.fromkeys(("source_file", "declaration_list"), rb"\{?(\s|//[^\n]*\n)*#!\[cfg\(test\)\]"),
    ),
    _starts(expression_statement=rb".*;\Z"),
    b"();",
)
_BY_NAME = {syntax.PYTHON: _PYTHON, syntax.JAVASCRIPT: _JAVASCRIPT, syntax.GO: _GO, syntax.RUST: _RUST}


def language_of(path: bytes) -> Language | None:
    language = _BY_NAME.get(syntax.language_of(path))
    return language and language._replace(path=path)
