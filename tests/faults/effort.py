"""How long the trials go on. TRIALS=long gives the full counts, and TRIALS_SEED other random choices."""

import os

import pytest

_IS_LONG = os.environ.get("TRIALS") == "long"
_FIRST_SEED = int(os.environ.get("TRIALS_SEED", "0"))


def count(quick, long):
    return long if _IS_LONG else quick


def long_only(test):
    """Leaves a slow trial out of the short ones, without counting it as skipped."""
    test.__test__ = _IS_LONG
    return test


def some_of(names, *quick):
    """One test for each name. The short trials take only the `quick` ones."""
    assert set(quick) <= set(names)
    return pytest.mark.parametrize("name", count(quick, list(names)))


def seeds(quick, long):
    """One test for each seed, so that a failure names its own and workers can share them."""
    return pytest.mark.parametrize("seed", range(_FIRST_SEED, _FIRST_SEED + count(quick, long)))
