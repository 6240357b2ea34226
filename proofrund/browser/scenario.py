"""Defines a scenario: how to start an app, what to do in it, and what must then hold."""

import json
from enum import StrEnum

import msgspec


class Verb(StrEnum):
    GOTO = "goto"
    CLICK = "click"
    FILL = "fill"
    SELECT = "select"
    PRESS = "press"
    WAIT_FOR = "wait_for"
    EXPECT_TEXT = "expect_text"
    EXPECT_VISIBLE = "expect_visible"
    EXPECT_HIDDEN = "expect_hidden"
    EXPECT_VALUE = "expect_value"
    EXPECT_URL = "expect_url"
    EXPECT_STATUS = "expect_status"
    EXPECT_NO_CONSOLE_ERRORS = "expect_no_console_errors"

    @property
    def is_assertion(self) -> bool:
        return self.startswith("expect_")


class Element(msgspec.Struct, frozen=True):
    """Has one of `role`, `label` and `text`."""

    role: str | None = None
    name: str | None = None
    label: str | None = None
    text: str | None = None
    nth: int | None = None

    def __str__(self) -> str:
        if self.role:
            found_by = f"{self.role} {quoted(self.name)}" if self.name else self.role
        else:
            found_by = f"label {quoted(self.label)}" if self.label else f"text {quoted(self.text)}"
        return f"{found_by} #{self.nth}" if self.nth else found_by


class Step(msgspec.Struct, frozen=True):
    """An action or an assertion. Only the fields that its verb takes are set."""

    verb: Verb
    line: int
    element: Element | None = None
    path: str | None = None
    method: str | None = None
    value: str | None = None
    value_from: str | None = None
    option: str | None = None
    key: str | None = None
    equals: str | None = None
    contains: str | None = None

    def __str__(self) -> str:
        """Leaves out what `fill` types, which may be a password."""
        words = [self.verb, self.key, self.method, self.path, self.element]
        given = {"option": self.option, "equals": self.equals, "contains": self.contains}
        words += [f"{key} {quoted(text)}" for key, text in given.items() if text is not None]
        return " ".join(str(word) for word in words if word)


class App(msgspec.Struct, frozen=True):
    start: tuple[str, ...]
    ready: str | None = None
    timeout: float = 30
    env: dict[str, str] = {}


class Viewport(msgspec.Struct, frozen=True):
    width: int = 1024
    height: int = 640


class Scenario(msgspec.Struct, frozen=True):
    app: App
    steps: tuple[Step, ...]
    description: str = ""
    timeout: float = 5
    viewport: Viewport = Viewport()
    hosts: tuple[str, ...] = ()

    @property
    def variables(self) -> tuple[str, ...]:
        """Returns the names of the variables whose values it types."""
        return tuple(dict.fromkeys(step.value_from for step in self.steps if step.value_from))


def quoted(text: str | None) -> str:
    return json.dumps(text, ensure_ascii=False)
