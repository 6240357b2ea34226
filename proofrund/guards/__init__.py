"""Guards flag text as it is written: in `proofrun guard`, in the gate, and in an agent's hooks."""
