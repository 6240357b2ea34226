import pytest

from proofrund.kernel.fingerprint.changes_during_run import ChangesDuringRun
from proofrund.kernel.fingerprint.events import Event, Happened, Restamp
from tests.trees import tree

FILE = b"a/f"
START, EDITED, EMPTIED = (tree({"a/f": text}) for text in ("good", "evil", ""))
STARTED_NS = 1000
BEFORE, DURING = (Restamp(FILE, moment, only_ctime=False) for moment in (STARTED_NS - 1, STARTED_NS + 1))


def events(names, path=FILE):
    return [Event(Happened[name], path) for name in names.split()]


@pytest.fixture
def run():
    return ChangesDuringRun(START, STARTED_NS)


@pytest.mark.parametrize(
    ("heard", "then", "meanwhile", "disturbed"),
    [
        ("WRITING WRITING CLOSED", START, "", False),
        ("MOVED_IN", START, "", False),
        ("TOUCHED CLOSED", START, "", False),
        ("WRITING", EMPTIED, "", False),
        ("CLOSED WRITING", EMPTIED, "", False),
        ("WRITING CLOSED", EDITED, "", True),
        ("CLOSED", EDITED, "", True),
        ("MOVED_IN", EDITED, "", True),
        ("WRITING CLOSED WRITING CLOSED", START, "", True),
        ("WRITING CLOSED", START, "WRITING", True),
        ("GONE CREATED", START, "", True),
    ],
)
def test_an_exact_feed_accounts_for_every_version(run, heard, then, meanwhile, disturbed):
    run.apply_exact_events(events(heard), then, events(meanwhile))
    assert (FILE in run.disturbed) is disturbed


def test_an_empty_file_may_have_been_read_after_the_next_rewrite_began():
    run = ChangesDuringRun(EMPTIED, started_ns=0)
    run.apply_exact_events(events("WRITING CLOSED"), EMPTIED, [])
    assert not run.disturbed
    run.apply_exact_events(events("WRITING CLOSED"), EMPTIED, [])
    assert run.disturbed == {FILE}


def test_a_folder_that_went_disturbs_all_its_files(run):
    run.apply_exact_events(events("GONE MOVED_IN", b"a"), START, [])
    assert run.disturbed == {FILE}


def test_files_that_were_not_there_at_the_start_disturb_nothing(run):
    run.apply_exact_events(events("CREATED WRITING CLOSED GONE", b"a/scratch"), START, [])
    assert not run.disturbed


def test_lost_events_are_remembered(run):
    run.apply_exact_events(events("LOST", b""), START, [])
    assert run.lost_events


@pytest.mark.parametrize(("later", "disturbed"), [(START, False), (EMPTIED, True)])
def test_a_rough_feed_lets_a_file_be_empty_only_for_a_moment(run, later, disturbed):
    run.apply_inexact_events(events("TOUCHED"), EMPTIED, now_ns=0)
    run.apply_inexact_events([], later, now_ns=10**9)
    assert (FILE in run.disturbed) is disturbed


def test_each_write_needs_an_event_of_its_own(run):
    run.record_restamps([DURING], feed_is_exact=False)
    run.apply_inexact_events(events("TOUCHED"), START, now_ns=0)
    assert not run.disturbed
    run.record_restamps([DURING], feed_is_exact=False)
    assert run.disturbed == {FILE}


def test_an_old_stamp_excuses_a_change_only_while_no_event_speaks_against_it(run):
    run.record_restamps([BEFORE], feed_is_exact=True)
    assert (run.found_late, run.disturbed) == ({FILE}, set())
    run.apply_exact_events(events("WRITING"), EDITED, [])
    assert not run.found_late


def test_a_file_servers_slow_clock_excuses_nothing(run):
    run.record_restamps([BEFORE], feed_is_exact=False)
    assert (run.found_late, run.disturbed) == (set(), {FILE})
