"""The parsers and DuckDB are an extra, since only canaries need them."""

from collections.abc import Iterator
from contextlib import contextmanager

from proofrund.core.errors import ProofRunError


@contextmanager
def needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ProofRunError(
            f"this canary needs {error.name}; in a clone of ProofRun, install it with "
            "`uv tool install --force '.[canary]'`, `pipx install --force '.[canary]'` "
            "or `pip install '.[canary]'`"
        ) from None
