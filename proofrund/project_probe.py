"""Whether a folder has anything to do with ProofRun. The launcher imports this, so it imports nothing new."""

import os


def in_project(folder: bytes) -> bool:
    """Asking about every repository that a user enters would have the daemon hash them all."""
    while not os.path.lexists(folder + b"/.proofrun.yml"):
        if os.path.exists(git := folder + b"/.git"):
            return os.path.isfile(git) or any(
                map(os.path.exists, (git + b"/proofrun", folder + b"/.proofrun"))
            )
        if folder == b"/":
            return False
        folder = os.path.dirname(folder)
    return True
