"""Recognises the ignored files that are no part of a context: caches, dependencies, logs and reports."""

from functools import cache

from proofrund.kernel.fingerprint import caches
from proofrund.kernel.fingerprint.patterns import Patterns

_MORE_CACHES = frozenset(
    b".angular .ccache .dart_tool .dmypy.json .git .gradle .idea .nx .parcel-cache .proofrun .pyre .pytype"
    b" .sass-cache .stylelintcache .swc .terraform .testmondata .turbo .vscode".split()
)
"""Beyond those that `extra_inputs` leaves out."""
_CACHE_ENDINGS = (b"_cache", b".pyc", b".pyo", b".tsbuildinfo", b".swp")
_DEPENDENCIES = frozenset(
    b"node_modules site-packages .tox .nox .yarn .pnpm-store .eggs .pixi .direnv".split()
)

ROUTINE_REPORTS = (
    *(".coverage", ".coverage.*", "coverage.xml", "coverage.json", "coverage.out", "cover.out", "htmlcov/"),
    *("lcov.info", "lcov-report/", "coverage-final.json", "clover.xml", ".nyc_output/", "*.profraw"),
    *("*junit*.xml", "*report*.xml", "*result*.xml", "TEST-*.xml", "*.log"),
)
"""Files that test commands write for people to read."""
_NO_OUTPUTS = (
    *ROUTINE_REPORTS,
    *("coverage/", "test-results/", "test-reports/", "surefire-reports/", "playwright-report/", "*.gcda"),
    *("log/", "logs/", "*.log.*", "*.pid", "nohup.out", "*.egg-info/", ".benchmarks/", ".ninja_log"),
    *("**/Testing/Temporary/", "**/build/reports/", "**/.next/cache/", "**/.next/trace", "**/tmp/cache/"),
)
_compiled = cache(Patterns)  # on first use, since a status seldom needs them


def is_cache(name: bytes) -> bool:
    return caches.is_cache(name) or name in _MORE_CACHES or name.endswith(_CACHE_ENDINGS)


def is_kept_by_a_tool(name: bytes) -> bool:
    """True for the name of a cache or of a folder of dependencies."""
    return name in _DEPENDENCIES or is_cache(name)


def is_log_or_report(path: bytes) -> bool:
    return _compiled(_NO_OUTPUTS).match(path)
