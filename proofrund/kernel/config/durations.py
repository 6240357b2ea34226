"""Parses and formats durations such as 90, 90s, 30m, 24h and 7d."""

import math
import re

PATTERN = r"^\+?([0-9]+(?:\.[0-9]*)?|\.[0-9]+) *([smhdSMHD]?)$"
ADVICE = "use a positive number of seconds, or 90s, 30m, 24h or 7d"
_UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def seconds_in(text: str) -> float | None:
    if not (match := re.match(PATTERN, text)):
        return None
    seconds = float(match[1]) * _UNIT_SECONDS[match[2].lower() or "s"]
    return seconds if math.isfinite(seconds) else None


def format_duration(seconds: float) -> str:
    """Formats a duration in the largest unit that divides it exactly."""
    unit = next((unit for unit, size in _UNIT_SECONDS.items() if seconds % size == 0), "s")
    return f"{seconds / _UNIT_SECONDS[unit]:g}{unit}"
