"""Locates the checks and any mistake in the text of a config, which may be unsaved."""

import re
from bisect import bisect_right
from typing import Any

from lsprotocol import types
from pygls.workspace import PositionCodec

from proofrund.kernel.config.file import parse_config
from proofrund.kernel.config.yaml_nodes import ConfigLineError, compose, entries
from proofrund.kernel.errors import ConfigError

# YAML ends a line at three more characters than editors do.
_YAML_LINE_END = r"^\ufeff?|\r\n|[\r\n\x85\u2028\u2029]"
_EDITOR_LINE_END = r"^|\r\n|[\r\n]"


class Outline:
    def __init__(self, text: str, codec: PositionCodec) -> None:
        self._text, self._codec = text, codec
        self._data = text.encode(errors="replace")
        self._yaml_lines = [end.end() for end in re.finditer(_YAML_LINE_END, text)]
        self._editor_lines = [end.end() for end in re.finditer(_EDITOR_LINE_END, text)]

    def checks(self) -> dict[str, types.Range]:
        """Returns the range of each check's name. The YAML must parse, but the config need not be valid."""
        try:
            root = compose(self._data)
            section = entries(root, "the config").get("checks") if root else None
            declared = entries(section.value, "checks") if section else {}
        except ConfigLineError:
            return {}
        return {name: self._between(key.start_mark, key.end_mark) for name, (key, _) in declared.items()}

    def mistake(self) -> tuple[types.Range, str] | None:
        try:
            parse_config(self._data, shown_as="")
        except ConfigError as error:
            _, line, message = str(error).split(":", 2)
            start = self._position(min(int(line), len(self._yaml_lines)) - 1, 0)
            return types.Range(start, types.Position(start.line + 1, 0)), message.strip()
        return None

    def _between(self, start: Any, end: Any) -> types.Range:
        return types.Range(self._position(start.line, start.column), self._position(end.line, end.column))

    def _position(self, yaml_line: int, column: int) -> types.Position:
        offset = self._yaml_lines[yaml_line] + column
        line = bisect_right(self._editor_lines, offset) - 1
        before = self._text[self._editor_lines[line] : offset]
        return types.Position(line, self._codec.client_num_units(before))
