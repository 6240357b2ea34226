"""Makes the runners run only some tests, even if a script or `make` starts them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from proofrund.kernel.log.records import FailedTest
from proofrund.kernel.runner.results import go
from proofrund.kernel.runner.results.naming import install_cargo_wrapper


def running_only(
    tests: Sequence[FailedTest], env: Mapping[str, str], reports: str, roots: Sequence[str]
) -> dict[str, str]:
    """Returns the environment to run in, and leaves the names where the hooks look for them."""
    names: dict[str, list[str]] = defaultdict(list)
    for test in tests:
        names[test.runner].append(test.name_in_runner)
    Path(reports, "only-tests").write_bytes(msgspec.json.encode({"roots": roots, "names": names}))
    prepared = dict(env)
    if "go" in names:  # a subtest runs with its parent, which fails with it
        parents = sorted({re.escape(name.partition("/")[0]) for name in names["go"]})
        prepared["GOFLAGS"] = go.flags_with(env, f"-run=^({'|'.join(parents)})$")
    if in_rust := names["cargo"] + names["nextest"]:
        # A doctest's name has spaces, at which rustdoc splits a filter. So its item stands for it.
        is_exact = not names["nextest"] and not any(" " in name for name in in_rust)
        filters = [name.rstrip(" -").rpartition(" ")[2] for name in in_rust]
        prepared |= install_cargo_wrapper(reports, env)
        prepared["PROOFRUN_CARGO_FILTERS"] = " ".join(["--exact"] * is_exact + filters)
    return prepared
