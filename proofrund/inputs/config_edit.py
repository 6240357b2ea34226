"""Sets one check's `inputs` in the text of a config, and leaves the rest of the text as it is."""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import yaml
from msgspec.structs import replace

from proofrund.kernel.config.file import parse_config
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.config.yaml_nodes import compose, entries
from proofrund.kernel.errors import ConfigError, ProofRunError


def setting(patterns: Sequence[str]) -> str:
    return "inputs: " + json.dumps(list(patterns), ensure_ascii=False)


def with_inputs(data: bytes, name: str, patterns: tuple[str, ...]) -> bytes:
    """Returns the edited config. An edit is accepted only if it parses to just the intended change."""
    config = parse_config(data, CONFIG_NAME)
    wanted = replace(config, checks=config.checks | {name: replace(config.checks[name], inputs=patterns)})
    body = data.removeprefix(codecs.BOM_UTF8)
    with suppress(UnicodeDecodeError):
        text, root = body.decode(), compose(body)
        assert root
        check = entries(entries(root, "the config")["checks"].value, "checks")[name].value
        for edited in _edits(text, check, setting(patterns)):
            with suppress(ConfigError):
                if parse_config(edited.encode(), CONFIG_NAME) == wanted:
                    return data[: len(data) - len(body)] + edited.encode()
    raise ProofRunError(
        f"{CONFIG_NAME} was left as it is, because it is not UTF-8 or {name} shares its settings through a "
        "YAML anchor; add the line yourself"
    )


def _edits(text: str, check: yaml.Node, line: str) -> Iterator[str]:
    """Yields the ways to make the edit, the neatest first."""
    assert isinstance(check, yaml.MappingNode)
    first = check.value[0][0].start_mark
    new_line = ("\r\n" if "\r\n" in text else "\n") + " " * first.column
    for key, value in check.value:
        if key.value == "inputs":
            start = key.start_mark.index
            alias = re.compile(r"\S+\s*\*[\w-]+").match(text, start)
            end = alias.end() if alias else _end(value)
            comments = [] if alias else _comments(text, key, value)
            yield text[:start] + "".join(each + new_line for each in comments) + line + text[end:]
            return
    end = _end(check.value[-1][1])
    if check.flow_style:
        yield f"{text[:end]}, {line}{text[end:]}"
    else:
        end += len(re.split(r"[\r\n]", text[end:], maxsplit=1)[0])
        yield text[:end] + new_line + line + text[end:]
    yield text[: first.index] + line + (", " if check.flow_style else new_line) + text[first.index :]


def _end(node: yaml.Node) -> int:
    """Returns where a value's own text ends. A block's end mark lies after the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.index)


def _comments(text: str, key: yaml.Node, value: yaml.Node) -> list[str]:
    """Returns the comments among the items of a list."""
    items = value.value if isinstance(value, yaml.SequenceNode) else [value]
    starts = [each.end_mark.index for each in (key, *items)]
    ends = [*(each.start_mark.index for each in items), _end(value)]
    return re.findall(
        r"#[^\r\n]*", "\n".join(text[start:end] for start, end in zip(starts, ends, strict=True))
    )
