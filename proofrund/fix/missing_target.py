"""Recognises a launcher's error that the script, test or target to run does not exist.

The exit code alone would make this look like the bug.
"""

import re

_LAUNCHER_ERROR = re.compile(
    r"(?m)^(?:\S*python[\d.]*: (can't open file .*)|\S*sh: \d+: (cannot open .*)|(Could not find '.*')$"
    r"|error: (no test target named .*)|npm \S+ (Missing script: .*)"
    r"|g?make: \*\*\* (No rule to make target '[^']*')\.|(stat .*: directory not found)|(no Go files in .*)"
    r"|ruby: (No such file .*)|(Can't open perl script .*)|(Could not open input file: .*)"
    r"|go: ((?:go\.mod file not found|cannot find main module).*)|error: (could not find `Cargo\.toml`.*)"
    r"|npm \S+ enoent (.*package\.json.*)"
    r"|Error: (Cannot find module .*)\n(?: +at .*\n)+ +code: .*\n +requireStack: \[\])"
)


def missing_test(output: bytes) -> str | None:
    """Returns the launcher's error message, if the output has one."""
    found = _LAUNCHER_ERROR.search(output.decode(errors="replace"))
    return next(filter(None, found.groups()))[:160] if found else None
