"""The ProofRun engine and daemon. The launcher imports this package, so it imports nothing."""

__version__ = "0.1.0"

NO_WINDOWS = "ProofRun does not run on native Windows; install and use it inside WSL."
OBJECTS_A_COLLECTION = 20_000
"""By default a scan of a large tree sets off full garbage collections, each of which takes 50 ms."""
