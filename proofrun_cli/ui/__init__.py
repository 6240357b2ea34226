"""The live page. It shows what the engine says, and changes nothing."""
