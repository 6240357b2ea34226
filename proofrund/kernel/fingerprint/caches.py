"""Names the caches that are no part of an extra input. Adding one changes the subjects that held it."""

_CACHES = {
    *(b"__pycache__", b".pytest_cache", b".mypy_cache", b".ruff_cache", b".hypothesis"),
    *(b".cache", b".vite", b".vite-temp", b".vitest", b".eslintcache", b".DS_Store"),
}


def is_cache(name: bytes) -> bool:
    return name in _CACHES
