"""Holds ProofRun's features and its daemon. The launcher imports this file, so it imports nothing."""

__version__ = "0.1.0"

NO_WINDOWS = "ProofRun does not run on native Windows; install and use it inside WSL."
OBJECTS_PER_COLLECTION = 20_000
"""The threshold for `gc`. At the default, scanning a large tree triggers full collections of 50 ms each."""
IN_REPAIR = "PROOFRUN_IN_REPAIR"
"""Set for the agent of `fix drive`. That judges the work itself, so the agent's hooks do nothing."""
