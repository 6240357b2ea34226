from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

from proofrund.checks.status import Cause, Status, derive, overall
from proofrund.kernel.context.parts import NO_CONTEXT, Comparison
from proofrund.kernel.fingerprint.tree import FILE, UNREADABLE_FILE, Node
from proofrund.kernel.log.history import History
from proofrund.kernel.log.records import Fingerprint, Forgotten, Receipt, invocation_digest
from proofrund.log_format import LOG_FORMAT

START = datetime(2030, 1, 1, tzinfo=UTC)
CODE, OTHER_CODE = (Node.of({b"a": FILE + bytes([n]) * 32}, {}) for n in (1, 2))


def passed(code=CODE, head="h1", second=0, **fields):
    digest = code.digest.hex()
    usual = {
        "id": f"run at {second}",
        "project": "",
        "check": "test",
        "command": ("true",),
        "invocation": "declared",
        "folder": "",
        "executable": None,
        "fingerprint": Fingerprint(head, digest),
        "subject": digest,
        "started_at": START + timedelta(seconds=second),
        "duration_ms": 0,
        "exit_code": 0,
        "output": "",
    }
    return Receipt(**usual | fields)


def failed(*args, **fields):
    return passed(*args, exit_code=1, **fields)


def standing(
    entries, code=CODE, binds_head=True, max_age=None, second=0, compare=lambda _: Comparison(NO_CONTEXT)
):
    history = History(LOG_FORMAT)
    for entry in entries:
        history.add(entry)
    runs, latest = history.runs("", "test", "declared"), history.latest("").get("test")
    return derive(runs, latest, code, "h1", binds_head, max_age, START + timedelta(seconds=second), compare)


RULES = {
    "no run": ([], Status.NOT_RUN, None),
    "a pass": ([passed()], Status.PASS, None),
    "a failure": ([failed()], Status.FAIL, None),
    "a timeout that exits 0": ([passed(failure="timeout")], Status.FAIL, None),
    "the latest passes": ([failed(), passed()], Status.PASS, None),
    "the latest fails": ([passed(), failed()], Status.FAIL, None),
    "the clock went back": ([passed(second=9), failed(second=1)], Status.FAIL, None),
    "back on tested code": ([passed(), failed(OTHER_CODE)], Status.PASS, None),
    "back on failing code": ([failed(), passed(OTHER_CODE)], Status.FAIL, None),
    "other code": ([passed(OTHER_CODE)], Status.STALE, Cause.FILES_CHANGED),
    "another commit": ([passed(head="h0"), passed(OTHER_CODE)], Status.STALE, Cause.HEAD_MOVED),
    "another argv": ([passed(invocation="x")], Status.NOT_RUN, Cause.OTHER_INVOCATION),
    "another argv hides no failure": ([failed(), passed(invocation="x")], Status.FAIL, None),
    "another check": ([passed(check="lint")], Status.NOT_RUN, None),
    "another project": ([passed(project="web")], Status.NOT_RUN, None),
    "files moved under it": ([passed(disturbed=("a",))], Status.STALE, Cause.DISTURBED),
    "events were lost": ([passed(lost_events=True)], Status.STALE, Cause.DISTURBED),
    "HEAD moved under it": ([passed(head_moved=True)], Status.STALE, Cause.DISTURBED),
    "a disturbed pass hides no failure": ([failed(), passed(disturbed=("a",))], Status.FAIL, None),
    "a disturbed pass spoils no pass": ([passed(), passed(disturbed=("a",))], Status.PASS, None),
    "a disturbed failure casts doubt": ([passed(), failed(disturbed=("a",))], Status.STALE, Cause.DISTURBED),
    "forgetting hides no failure": ([failed(), Forgotten(project="", check="test")], Status.FAIL, None),
}


@pytest.mark.parametrize(("entries", "status", "cause"), RULES.values(), ids=RULES)
def test_the_status_follows_from_the_runs(entries, status, cause):
    found = standing(entries)
    assert (found.status, found.cause) == (status, cause)


def test_a_check_bound_to_content_does_not_care_about_head():
    assert standing([passed(head="h0", head_moved=True)], binds_head=False).status is Status.PASS
    assert standing([passed(), failed(head="h2")], binds_head=False).status is Status.FAIL


def test_an_unreadable_file_rules_out_a_pass_but_not_a_failure():
    code = Node.of({b"a": UNREADABLE_FILE}, {})
    assert standing([passed(code)], code).cause is Cause.UNREADABLE
    assert standing([failed(code)], code).status is Status.FAIL


def test_only_both_results_on_the_same_still_code_are_flaky():
    assert standing([failed(), passed(), passed()]).flaky
    assert not standing([failed(OTHER_CODE), passed()]).flaky
    assert not standing([failed(disturbed=("a",)), passed()]).flaky


@pytest.mark.parametrize(("age", "status"), [(-60, "STALE"), (-1, "PASS"), (100, "PASS"), (101, "STALE")])
def test_max_age_refuses_receipts_that_are_too_old_or_from_the_future(age, status):
    assert standing([passed()], max_age=100, second=age).status == status


def test_no_order_of_handing_in_spooled_receipts_buries_the_last_failure():
    runs = [failed(second=1, spooled=True), passed(second=2, spooled=True), failed(second=3, spooled=True)]
    assert {standing(order).status for order in permutations(runs)} == {Status.FAIL}


def test_a_spooled_receipt_counts_once_whatever_its_clock_said():
    replayed = passed(second=99, spooled=True)
    assert standing([replayed, failed(second=1), replayed]).status is Status.FAIL


def test_the_overall_state_is_the_worst_and_never_passes_on_nothing():
    assert overall([]) is Status.NOT_RUN
    assert overall([Status.PASS, Status.PASS]) is Status.PASS
    assert overall([Status.PASS, Status.NOT_RUN, Status.STALE]) is Status.STALE
    assert overall(Status) is Status.FAIL


def test_invocations_that_differ_in_any_way_have_different_digests():
    invocations = [
        (["a", "b=c"], "", {}),
        (["a b=c"], "", {}),
        (["a", "b=c", ""], "", {}),
        (["a"], "", {"b": "c"}),
        (["a"], "sub", {"b": "c"}),
    ]
    assert len({invocation_digest(*invocation) for invocation in invocations}) == len(invocations)
