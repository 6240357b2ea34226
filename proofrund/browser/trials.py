"""Defines how a fix asks `proofrun browser` to replay its scenario with other typed values."""

import msgspec

FOLDER = "PROOFRUN_SCENARIO_TRIALS"
"""The variable that names a folder with a `REQUEST` file. The play writes `RESULTS` there."""
REQUEST, RESULTS = "trials.json", "replays.json"

Replacement = tuple[str, str]
"""A typed text, and what to type in its place."""


class Trials(msgspec.Struct, frozen=True):
    replacements: list[Replacement | None]
    """One for each replay, or None to type what the scenario says. The first is None."""
    fewest: int
    seconds: float
    """After `fewest` replays, none begins once this time is over."""
    patience: float | None = None
    """How long an assertion may wait. By default that is measured in the first replay."""


class Sight(msgspec.Struct, frozen=True):
    """What the page showed at one assertion, redacted."""

    step: int
    holds: bool
    text: str


class Replay(msgspec.Struct):
    sights: list[Sight] = []
    is_complete: bool = False


class Results(msgspec.Struct):
    replays: dict[int, Replay] = {}
    """By position in `replacements`. A secret is not replaced, so its positions are missing."""
    patience: float = 0
