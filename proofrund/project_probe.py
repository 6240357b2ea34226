"""Decides cheaply whether a folder uses ProofRun.

The launcher imports this module, so it imports only what Python has already loaded.
"""

import os


def in_project(folder: bytes) -> bool:
    """True if the folder may belong to a ProofRun project.

    Without this filter, the daemon would hash every repository that the user enters.
    """
    while not os.path.lexists(folder + b"/.proofrun.yml"):
        if os.path.exists(git := folder + b"/.git"):
            return os.path.isfile(git) or any(
                map(os.path.exists, (git + b"/proofrun", git + b"/proofrun-logs", folder + b"/.proofrun"))
            )
        if folder == b"/":
            return False
        folder = os.path.dirname(folder)
    return True
