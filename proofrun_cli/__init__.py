"""The `proofrun` command. It decides no status."""
