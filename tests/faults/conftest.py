import pytest

from tests.faults.descendants import adopting_orphans
from tests.faults.namespaces import namespace
from tests.support import IS_LINUX

collect_ignore_glob = [] if IS_LINUX else ["test_*.py"]  # elsewhere some cannot even be imported


@pytest.fixture
def descendants(home):
    with adopting_orphans() as descendants:
        yield descendants


@pytest.fixture
def inside(repo):
    """`repo`, seen from a namespace of its own."""
    with namespace(repo.path) as inside:
        yield inside
