"""Carries out one step of a scenario on a page."""

import time
from collections.abc import Callable, Mapping
from typing import Any, cast
from urllib.parse import unquote

from playwright.sync_api import Locator, Page
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError

from proofrund.browser.page_log import POLL_MS, PageLog
from proofrund.browser.scenario import Element, Step, Verb, quoted
from proofrund.browser.secrets import Secrets
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.redaction import names_a_secret

_PAGE_LOAD_SECONDS = 30
_ERRORS_SHOWN = 3


class StepError(ProofRunError):
    """The step could not be carried out, which shows nothing about an assertion."""


class Steps:
    def __init__(
        self, page: Page, log: PageLog, origin: str, seconds: float, env: Mapping[str, str], secrets: Secrets
    ) -> None:
        self._page, self._log, self._origin = page, log, origin
        self._seconds, self._env, self._secrets = seconds, env, secrets
        self._secret_fields: list[Locator] = []
        """The fields that show a secret in plain letters."""

    def act(self, step: Step) -> None:
        match step.verb:
            case Verb.GOTO:  # a development server may compile the page first
                self._page.goto(
                    f"{self._origin}{step.path}", timeout=1000 * max(self._seconds, _PAGE_LOAD_SECONDS)
                )
            case Verb.CLICK:
                self._one(step).click()
            case Verb.FILL:
                self._fill(step)
            case Verb.SELECT:
                self._one(step).select_option(step.option)
            case Verb.PRESS:
                (self._one(step) if step.element else self._page.keyboard).press(step.key or "")
            case _:
                self._wait_for(step)
        self._log.settle(self._page, self._seconds)

    def failure_of(self, step: Step, patience: float | None = None) -> str | None:
        """Returns what was seen instead, or None once the assertion holds."""
        if step.verb is Verb.EXPECT_NO_CONSOLE_ERRORS:
            errors = self._log.errors
            return f"the console has: {'; '.join(errors[:_ERRORS_SHOWN])}" if errors else None
        looks: dict[Verb, Callable[[Step], str | None]] = {
            Verb.EXPECT_TEXT: self._text,
            Verb.EXPECT_VALUE: self._value,
            Verb.EXPECT_VISIBLE: lambda step: None if self._is_visible(step) else "it is not visible",
            Verb.EXPECT_HIDDEN: lambda step: "it is visible" if self._is_visible(step) else None,
            Verb.EXPECT_URL: self._url,
            Verb.EXPECT_STATUS: self._status,
        }
        deadline = time.monotonic() + (patience or self._seconds)
        while (seen := looks[step.verb](step)) and time.monotonic() < deadline:
            self._page.wait_for_timeout(4 * POLL_MS)
        return seen

    def subject_of(self, step: Step) -> str:
        """Returns the text that an assertion is about. For one about no text, that is the whole page's."""
        match step.verb:
            case Verb.EXPECT_TEXT:
                return _single_spaced(self._one(step).inner_text())
            case Verb.EXPECT_VALUE:
                return self._one(step).input_value()
            case Verb.EXPECT_URL:
                return self._log.local(self._page.url)
            case _:
                return _single_spaced(self._page.locator(":root").inner_text())

    def shown_secrets(self) -> list[Locator]:
        """Returns the elements that may show a typed secret."""
        texts = [self._page.get_by_text(text) for text in self._secrets.typed if text.strip()]
        return [*self._secret_fields, *texts]

    def _fill(self, step: Step) -> None:
        assert step.element
        text = self._env[step.value_from] if step.value_from else step.value or ""
        field = self._one(step)
        is_password = (field.get_attribute("type") or "").lower() == "password"
        named = step.element.label or step.element.name or ""
        if is_password or step.value_from or names_a_secret("_".join(named.strip(" *:").split())):
            self._secrets.typed.add(text)
            self._secret_fields += [] if is_password else [field]
        field.fill(text)

    def _text(self, step: Step) -> str | None:
        text = self.subject_of(step)
        return None if _fits(text, step, _single_spaced) else f"the text is {quoted(text)}"

    def _value(self, step: Step) -> str | None:
        value = self.subject_of(step)
        return None if _fits(value, step) else f"the value is {quoted(value)}"

    def _url(self, step: Step) -> str | None:
        url = self.subject_of(step)
        return None if _fits(unquote(url), step, unquote) else f"the URL is {url}"

    def _status(self, step: Step) -> str | None:
        if not (exchange := self._log.latest(step.path or "", step.method)):
            return "no such request was answered"
        if exchange.status is None:
            return f"the request failed with {exchange.failure}"
        return None if str(exchange.status) == step.equals else f"the status is {exchange.status}"

    def _is_visible(self, step: Step) -> bool:
        # Unlike `count`, this ends when the page hangs.
        self._page.locator(":root").wait_for(state="attached")
        return self.matches(step.element).count() > 0

    def _wait_for(self, step: Step) -> Locator:
        matches = self.matches(step.element)
        try:
            matches.first.wait_for()
        except PlaywrightTimeoutError:
            raise StepError(f"the element was not found: no {step.element} is visible") from None
        return matches

    def _one(self, step: Step) -> Locator:
        matches = self._wait_for(step)
        if (count := matches.count()) > 1:
            raise StepError(f"{count} elements match {step.element}; choose one with `nth`")
        return matches

    def matches(self, element: Element | None) -> Locator:
        """Finds visible elements by their whole text, or else "Total: 3" would find "Total: 30"."""
        assert element
        page = self._page
        if element.role:
            found = page.get_by_role(cast(Any, element.role), name=element.name, exact=True)
        elif element.label:
            found = page.get_by_label(element.label, exact=True)
            # Playwright counts the content of these controls as part of a label that wraps them.
            for role in ("combobox", "listbox", "textbox"):
                found = found.or_(page.get_by_role(role, name=element.label, exact=True))
        else:
            found = page.get_by_text(element.text or "", exact=True)
        visible = found.filter(visible=True)
        return visible.nth(element.nth - 1) if element.nth else visible


def _single_spaced(text: str) -> str:
    return " ".join(text.split())


def _fits(seen: str, step: Step, normal: Callable[[str], str] = str) -> bool:
    return normal(step.contains) in seen if step.contains else seen == normal(step.equals or "")
