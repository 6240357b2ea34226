"""Says what an image may be called. No such name can be taken for one of the engine's flags."""

import re

MAX_LENGTH = 400
_HOST = r"[a-zA-Z0-9][a-zA-Z0-9.-]*(:[0-9]+)?"
_PART = r"[a-z0-9][a-z0-9._-]*"
PATTERN = rf"^({_HOST}/)?{_PART}(/{_PART})*(:[a-zA-Z0-9_][a-zA-Z0-9._-]*)?(@sha256:[0-9a-f]{{64}})?$"
ADVICE = "write a name such as python:3.12-slim or ghcr.io/team/tools@sha256:DIGEST"


def is_image_name(text: str) -> bool:
    return len(text) <= MAX_LENGTH and bool(re.fullmatch(PATTERN, text))
