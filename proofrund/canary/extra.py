"""Reports a missing `canary` extra. DuckDB is optional, since only canaries need it."""

from collections.abc import Iterator
from contextlib import contextmanager

from proofrund.kernel.errors import MissingExtraError


@contextmanager
def needing_the_extra() -> Iterator[None]:
    """Turns a failed import inside the block into an error that names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(error.name, "canary") from None
