"""Undoes what the pre-commit framework does to the environment of its hooks."""

import os

from proofrund.kernel.host.process import Caller


def outside_pre_commit(caller: Caller) -> Caller:
    """Deactivates the virtualenv that pre-commit made for ProofRun. Its `python` lacks what checks need."""
    env = caller.env
    virtualenv = env.get("VIRTUAL_ENV", "")
    if "PRE_COMMIT" not in env or not os.path.basename(virtualenv).startswith("py_env-"):
        return caller
    path = [folder for folder in env.get("PATH", "").split(os.pathsep) if folder != virtualenv + "/bin"]
    kept = {name: env[name] for name in env if name != "VIRTUAL_ENV"}
    return caller._replace(env=kept | {"PATH": os.pathsep.join(path)})
