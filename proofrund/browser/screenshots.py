"""Takes a play's screenshots. The same steps get one whatever their outcome, so two plays can be compared."""

from collections.abc import Sequence
from contextlib import suppress

from playwright.sync_api import Error, FloatRect, Locator, Page

from proofrund.browser.play import Play
from proofrund.browser.scenario import Verb
from proofrund.browser.steps import Steps

_MOST = 20
_TALLEST = 4000
_DETAIL_WIDTH, _DETAIL_HEIGHT, _MARGIN = 340, 120, 24
"""A detail fits a phone's screen without shrinking, unless its element is larger."""
_TIMEOUT_MS = 10_000
# The content, since a block is as wide as the page however short its text is.
_PLACE = """element => {
    const content = document.createRange();
    content.selectNodeContents(element);
    const box = (content.getBoundingClientRect().width ? content : element).getBoundingClientRect();
    return [box.x + scrollX, box.y + scrollY, box.width, box.height];
}"""


def take_screenshots(play: Play, number: int, page: Page, steps: Steps) -> None:
    """Shows an asserted element, and the page after a row of assertions and at the end."""
    step, later = play.scenario.steps[number - 1], play.scenario.steps[number:]
    has_room = step.verb.is_assertion and len(play.screenshots) < _MOST - 2
    with suppress(Error):  # the page hangs or has crashed
        if play.stopped_by or not later or (has_room and not later[0].verb.is_assertion):
            whole = FloatRect(x=0, y=0, width=play.scenario.viewport.width, height=_TALLEST)
            play.screenshots[f"step-{number:03}.png"] = _shot(page, whole, steps.shown_secrets())
        if has_room and step.verb in (Verb.EXPECT_TEXT, Verb.EXPECT_VALUE) and not play.stopped_by:
            detail = _around(steps.matches(step.element).first)
            play.screenshots[f"step-{number:03}-detail.png"] = _shot(page, detail, steps.shown_secrets())


def _around(element: Locator) -> FloatRect:
    x, y, width, height = element.evaluate(_PLACE)
    tall = min(max(_DETAIL_HEIGHT, height + 2 * _MARGIN), _TALLEST)
    return FloatRect(
        x=max(0, x - _MARGIN),
        y=max(0, y - max(_MARGIN, (tall - height) / 2)),
        width=max(_DETAIL_WIDTH, width + 2 * _MARGIN),
        height=tall,
    )


def _shot(page: Page, area: FloatRect, covered: Sequence[Locator]) -> bytes:
    return page.screenshot(full_page=True, clip=area, mask=covered, mask_color="#444", timeout=_TIMEOUT_MS)
