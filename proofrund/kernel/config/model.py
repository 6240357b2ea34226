"""Defines the settings and checks that a `.proofrun.yml` declares."""

from collections.abc import Iterable
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

CONFIG_NAME = ".proofrun.yml"

Bind = Literal["head", "content"]
Results = Literal["tests", "exit-code"]


class Check(msgspec.Struct, frozen=True, kw_only=True):
    """A declared command. Patterns are as typed, relative to the config's folder; times are seconds."""

    command: Annotated[tuple[str, ...], Meta(description="The program and its arguments, run with no shell.")]
    required: Annotated[bool, Meta(description="Whether `status --strict` needs it to be PASS.")] = False
    timeout: Annotated[float | None, Meta(description="When to give up: 90s, 30m; 0 for never.")] = None
    env: Annotated[dict[str, str], Meta(description="Variables set for the command.")] = {}
    bind: Annotated[Bind | None, Meta(description="`content` lets a receipt survive a commit.")] = None
    inputs: Annotated[tuple[str, ...], Meta(description="The only files that it depends on.")] = ()
    extra_inputs: Annotated[tuple[str, ...], Meta(description="Ignored files that it depends on.")] = ()
    outputs: Annotated[tuple[str, ...], Meta(description="Ignored files that it builds.")] = ()
    needs: Annotated[tuple[str, ...], Meta(description="Checks that must be PASS before it runs.")] = ()
    regenerates: Annotated[tuple[str, ...], Meta(description="Files that it deletes and writes again.")] = ()
    max_age: Annotated[float | None, Meta(description="How long a result holds: 24h, 7d.")] = None
    results: Annotated[Results, Meta(description="`exit-code` judges it by that alone.")] = "tests"
    junit: Annotated[tuple[str, ...], Meta(description="JUnit XML files that it writes.")] = ()
    artifacts: Annotated[tuple[str, ...], Meta(description="Files to keep with each run.")] = ()
    auto: Annotated[bool, Meta(description="Rerun it when edits settle, once the config is allowed.")] = False
    description: Annotated[str, Meta(description="A sentence about it, shown in reports.")] = ""
    cannot_tell: Annotated[tuple[int, ...], Meta(description="Exit codes that mean: could not tell.")] = ()
    each: Annotated[tuple[str, ...], Meta(description="Lists the items to run `command` for, as {}.")] = ()
    skip: Annotated[dict[str, str], Meta(description="Items not to run, each with its reason.")] = {}
    image: Annotated[str, Meta(description="The container image to run it in, on a copy of the code.")] = ""
    setup: Annotated[tuple[str, ...], Meta(description="Installs its dependencies in the `image`.")] = ()


BUILT_IN_GUARDS = {
    "silent-skip": "an error passes for success",
    "typed-scope": "places should be discovered, or new ones are missed",
}
"""Each one's message."""


class Guard(msgspec.Struct, frozen=True, kw_only=True):
    """A rule for new text. One with no pattern and no command is built in."""

    pattern: Annotated[str, Meta(description="A regular expression for the text to flag.")] = ""
    command: Annotated[tuple[str, ...], Meta(description="Reads the text, and exits 1 to flag it.")] = ()
    message: Annotated[str, Meta(description="What is wrong with a flagged line.")] = ""
    files: Annotated[tuple[str, ...], Meta(description="The only files that it judges.")] = ()
    flags: Annotated[tuple[str, ...], Meta(description="Examples that it must catch.")] = ()
    leaves: Annotated[tuple[str, ...], Meta(description="Examples that it must not catch.")] = ()


class Config(msgspec.Struct, frozen=True, kw_only=True):
    checks: Annotated[dict[str, Check], Meta(description="The checks by name, in running order.")] = {}
    bind: Annotated[Bind, Meta(description="The `bind` of checks that set none.")] = "head"
    ignore: Annotated[tuple[str, ...], Meta(description="Untracked files that no check depends on.")] = ()
    dependencies: Annotated[tuple[str, ...], Meta(description="Ignored files for scratch copies.")] = ()
    max_repairs: Annotated[int, Meta(description="How often a hook may send an agent back in a turn.")] = 3
    guards: Annotated[dict[str, Guard], Meta(description="Rules for new text, by name.")] = {}

    def gating(self) -> list[str]:
        """Returns the names of the required checks, or of all checks if none is required."""
        return [name for name, check in self.checks.items() if check.required] or list(self.checks)

    def with_needs(self, names: Iterable[str]) -> list[str]:
        """Returns these checks and all that they need, in running order: each one after its needs."""
        order: list[str] = []
        seen: set[str] = set()
        stack = [(name, False) for name in reversed(list(names))]
        while stack:
            name, is_ready = stack.pop()
            if is_ready:
                order.append(name)
            elif name not in seen:
                seen.add(name)
                stack += [(name, True), *((need, False) for need in reversed(self.checks[name].needs))]
        return order

    def needs_of(self, name: str) -> list[str]:
        """Returns the checks that this one needs, directly or through others, in running order."""
        return self.with_needs(self.checks[name].needs)

    def binds_head(self, check: Check) -> bool:
        """True if the check's receipts are tied to the HEAD commit, and not only to the files' content."""
        return (check.bind or ("content" if check.inputs else self.bind)) == "head"
