"""Proposes adding `bind: content` to a config."""

from pathlib import Path

import msgspec

from proofrund.kernel.config.file import config_bytes, parse_config
from proofrund.kernel.config.yaml_nodes import compose, entries
from proofrund.kernel.errors import ConfigError


def proposal(path: Path) -> bytes | None:
    """Returns the config with that line appended. None if it already sets `bind` or appending fails."""
    try:
        source = config_bytes(str(path))
        config = parse_config(source, str(path))
        root = compose(source)
        if root is None or "bind" in entries(root, "the config"):
            return None
        newline = b"\r\n" if b"\r\n" in source else b"\n"
        bound = source + (b"" if source.endswith(b"\n") else newline) + b"bind: content" + newline
        fits = parse_config(bound, str(path)) == msgspec.structs.replace(config, bind="content")
    except ConfigError:
        return None
    return bound if fits else None
