"""What a `.proofrun.yml` declares."""

from typing import Literal

import msgspec

CONFIG_NAME = ".proofrun.yml"

Bind = Literal["head", "content"]


class Check(msgspec.Struct, frozen=True, kw_only=True):
    """A declared command. Patterns are as typed, relative to the config's folder; times are seconds."""

    command: tuple[str, ...]
    required: bool = False
    timeout: float | None = None
    env: dict[str, str] = {}
    bind: Bind | None = None
    inputs: tuple[str, ...] = ()
    extra_inputs: tuple[str, ...] = ()
    regenerates: tuple[str, ...] = ()
    max_age: float | None = None


class Config(msgspec.Struct, frozen=True, kw_only=True):
    checks: dict[str, Check] = {}
    bind: Bind = "head"
    ignore: tuple[str, ...] = ()

    def binds_head(self, check: Check) -> bool:
        return (check.bind or ("content" if check.inputs else self.bind)) == "head"
