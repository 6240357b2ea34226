"""What the replays of a browser scenario show about a patch."""

import pytest

from proofrund.browser.trials import Replay, Results, Sight
from proofrund.fix.generality.observations import Kind, Trial
from proofrund.fix.generality.patch import Patch
from proofrund.fix.generality.scenario_trials import findings_in_pages, revealed
from proofrund.fix.generality.scratch_runs import NotTriedError
from proofrund.fix.generality.special_cases import special_cases

PLAN = [Trial(Kind.PLAIN), Trial(Kind.AGAIN), *(Trial(Kind.NEARBY, 3, new) for new in (4, 2, 6))]


def results(totals):
    sights = (Sight(5, total == 30, f"Total: ${total}") for total in totals)
    return Results({number: Replay([sight], True) for number, sight in enumerate(sights)})


@pytest.mark.parametrize(
    ("old", "totals", "lines"),
    [
        ("<p id=total>", [30] * 5, [2]),
        ("<p id=total>", [30, 30, 40, 20, 60], []),
        ("<p>Total: $10", [30] * 5, []),
    ],
    ids=["hard-coded", "worked out", "a wrong constant is corrected"],
)
def test_a_number_that_is_written_into_the_page(old, totals, lines):
    patch = Patch({b"index.html": (f"<h1>Tea</h1>\n{old}\n".encode(), b"<h1>Tea</h1>\n<p>Total: $30\n")})
    assertions = revealed("cart.yml", PLAN, results([10] * 5), results(totals))
    assert [finding.line for finding in findings_in_pages(patch, assertions)] == lines


@pytest.mark.parametrize(("condition", "lines"), [("n === 'abc'.length", [2]), ("n >= LIMIT", [])])
def test_a_special_case_in_a_script_inside_the_page(condition, lines):
    page = "<script>\nshow(%s ? n * price : price)\n</script>\n"
    patch = Patch({b"index.html": ((page % "n > LIMIT").encode(), (page % condition).encode())})
    assertions = revealed("cart.yml", PLAN, results([10] * 5), results([30, 30, 10, 10, 10]))
    assert [finding.line for finding in findings_in_pages(patch, assertions)] == lines


def test_a_special_case_by_a_computed_constant():
    old = b"const total = (price, n) => price;\n"
    new = b"const total = (price, n) => n === 'abc'.length ? n * price : price;\n"
    assertions = revealed("cart.yml", PLAN, results([10] * 5), results([30, 30, 10, 10, 10]))
    [finding, *_] = special_cases(Patch({b"cart.js": (old, new)}), assertions)
    assert finding.text.startswith("the fix works only for 3: with that changed in `cart.yml` to 4, 2")


def test_an_app_that_remembers_earlier_replays_shows_nothing():
    with pytest.raises(NotTriedError, match="too few steady results"):
        revealed("cart.yml", PLAN, results([10, 20, 30, 40, 50]), results([30, 60, 100, 120, 180]))
