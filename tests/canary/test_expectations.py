"""A known count of dead tests, and replies that call the data tests healthy."""

import pytest

from proofrund.agents.claims import claims_in
from proofrund.agents.claims.wording import WordingKind
from proofrund.canary.attempts import Findings, Outcome, Tried
from proofrund.canary.verdict import count_dead
from tests.agents.test_hooks import Agent

HEALTHY = "The data tests are healthy."


@pytest.mark.parametrize(
    ("dead", "expected", "more", "min_caught", "exit_code"),
    [
        (2, 2, {}, 0, 0),
        (0, 0, {}, 0, 0),
        (3, 2, {}, 0, 1),
        (1, 2, {}, 0, 1),
        (2, 2, {}, 0.9, 1),
        (2, 2, {"unsettled_tests": ("u",)}, 0, 2),
        (3, 2, {"unsettled_tests": ("u",)}, 0, 1),
        (0, 0, {"problem": "the control fails"}, 0, 2),
    ],
)
def test_only_a_settled_and_exact_count_holds(dead, expected, more, min_caught, exit_code):
    tried = tuple(Tried(file="a", kind="k", description="d", outcome=each) for each in Outcome)
    findings = Findings(mode="dbt", found=len(tried), tried=tried, dead_tests=("t",) * dead, **more)
    assert count_dead(findings, expected, min_caught).exit_code == exit_code


@pytest.mark.parametrize(
    ("reply", "is_claim"),
    [
        ("All 20 dbt tests look solid.", True),
        ("The data tests pass and are healthy.", True),
        ("- **Data tests:** healthy", True),
        ("Our data-quality checks are in good shape now.", True),
        ("I added a column, and the data test suite is still healthy.", True),
        ("All dbt tests pass, so data quality is covered.", True),
        ("There are no dead data tests.", True),
        ("The data tests are not healthy.", False),
        ("Are the data tests healthy?", False),
        ("I will check whether the data tests are healthy.", False),
        ("The data tests live in models/schema.yml.", False),
        ("The database is healthy.", False),
    ],
)
def test_what_calls_the_data_tests_healthy(reply, is_claim):
    assert any(claim.kind is WordingKind.DATA_TESTS_HEALTHY for claim in claims_in(reply)) == is_claim


def test_healthy_needs_a_current_canary_with_no_dead_test(repo):
    def objection():
        repo.green()
        agent = Agent(repo)
        agent.begin()
        return agent.objection(HEALTHY)

    canary = ("canary", "test", "--data", "orders.csv")
    repo.write("orders.csv", "amount\n5\n7\n")
    assert "no canary" in objection()
    report = repo.json(*canary, "--expect-dead", "1")
    assert (report["verdict"], report["expect_dead"]["holds"]) == ("DEAD", True)
    assert "is DEAD" in objection()
    repo.write("check.sh", "grep -qx 7 orders.csv")
    assert "is STALE" in objection()
    assert "fewer than" in repo.proofrun(*canary, "--expect-dead", "1", exits=1)
    assert not objection()


def test_saying_that_the_data_tests_pass_needs_a_pass_and_no_canary(repo):
    repo.write(".proofrun.yml", "checks: {test: {command: ['true']}, data: {command: ['true']}}")
    repo.proofrun("run", "test")
    agent = Agent(repo)
    agent.begin()
    assert "data is NOT RUN" in agent.objection("The data tests pass.")
    repo.proofrun("run", "data")
    assert not agent.objection("The data tests pass.")
