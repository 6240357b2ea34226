"""The parsers and DuckDB are an extra, since only canaries need them."""

from collections.abc import Iterator
from contextlib import contextmanager

from proofrund.kernel.errors import MissingExtraError


@contextmanager
def needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(error.name, "canary") from None
