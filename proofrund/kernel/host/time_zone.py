"""Tells whether this process shows times as another one would."""

import os
import time
from collections.abc import Mapping

from proofrund.wire import ZONE_VARIABLES


def adopt_zone(env: Mapping[bytes, bytes]) -> bool:
    """Rereads the system's zone, which may have changed. Returns False if `env` selects another than ours."""
    time.tzset()
    return all(env.get(name) == os.environb.get(name) for name in ZONE_VARIABLES)
