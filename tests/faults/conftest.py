import sys

import pytest

from tests.faults.descendants import adopting_orphans
from tests.faults.namespaces import namespace

collect_ignore_glob = [] if sys.platform == "linux" else ["test_*.py"]


@pytest.fixture
def descendants(home):
    with adopting_orphans() as descendants:
        yield descendants


@pytest.fixture
def inside(repo):
    """`repo`, seen from a namespace of its own."""
    with namespace(repo.path) as inside:
        yield inside
