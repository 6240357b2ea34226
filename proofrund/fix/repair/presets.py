"""Lists the agents that `--agent` knows by name."""

from typing import NamedTuple


class AgentCommands(NamedTuple):
    """The shell commands that start an agent. Each gets its prompt on standard input."""

    editing: str
    reading: str
    """For a diagnosis. Whatever it changes is thrown away, so this only spares the agent the effort."""


PRESETS = {
    "claude": AgentCommands(
        "claude -p --permission-mode acceptEdits", "claude -p --disallowedTools Edit,Write,NotebookEdit"
    ),
    "codex": AgentCommands("codex exec --sandbox workspace-write -", "codex exec --sandbox read-only -"),
    # Gemini has never seen the scratch copy's folder, and exits 55 there without --skip-trust.
    "gemini": AgentCommands(
        "gemini --skip-trust --approval-mode auto_edit", "gemini --skip-trust --approval-mode default"
    ),
    "opencode": AgentCommands("opencode run", "opencode run --agent plan"),
}


def commands_of(agent: str) -> AgentCommands:
    """Returns the commands for the value of `--agent`: a preset's name, or any shell command."""
    return PRESETS.get(agent.strip(), AgentCommands(agent, agent))
