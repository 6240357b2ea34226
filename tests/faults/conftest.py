import sys

import pytest

from tests.faults.descendants import adopting_orphans

collect_ignore_glob = [] if sys.platform == "linux" else ["test_*.py"]


@pytest.fixture
def descendants(home):
    with adopting_orphans() as descendants:
        yield descendants
