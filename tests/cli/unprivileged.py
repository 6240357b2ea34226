"""Lets file modes bind root too."""

from tests.support import without_privilege


def unprivileged(repo, *words, exits=0):
    """Like `repo.proofrun`, in the caller's own process."""
    done = repo.call([*without_privilege(), "proofrun", *words], exits=exits, env={"PROOFRUN_NO_DAEMON": "1"})
    return done.stdout + done.stderr
