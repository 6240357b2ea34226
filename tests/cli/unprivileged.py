"""Lets file modes bind root too."""

import os

from tests.support import need


def unprivileged(repo, *words, exits=0):
    """Like `repo.proofrun`, in the caller's own process."""
    prefix = []
    if os.geteuid() == 0:
        need("setpriv")
        prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]
    done = repo.call([*prefix, "proofrun", *words], exits=exits, env={"PROOFRUN_NO_DAEMON": "1"})
    return done.stdout + done.stderr
