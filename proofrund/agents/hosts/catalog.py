"""Describes where each agent host keeps its hooks, and in what format."""

import os
from dataclasses import dataclass, field
from pathlib import Path

_TIMEOUT_SECONDS = 60  # the first scan of a large worktree hashes all of it
_TIMEOUT_WITH_CHECKS_SECONDS = 1800


@dataclass(frozen=True)
class Host:
    name: str
    settings_file: str
    turn_starts: str
    turn_ends: str
    other_events: tuple[str, ...] = ()
    folder_variable: str = ""
    own_skills: bool = False
    groups_handlers: bool = True
    timeout_units_per_second: int = 1
    settings_version: int | None = None
    allows_comments: bool = False
    command_suffix: str = ""
    turn_end_options: dict[str, object] = field(default_factory=dict)
    next_step: str = ""

    @property
    def events(self) -> tuple[str, ...]:
        return (self.turn_starts, *self.other_events, self.turn_ends)

    def folder(self, project: Path | None) -> Path:
        """Returns the host's settings folder in the project, or the user's own if `project` is None."""
        if project is None and (moved := os.environ.get(self.folder_variable)):
            return Path(moved)
        return (project or Path.home()) / f".{self.name}"

    def settings(self, project: Path | None) -> Path:
        return self.folder(project) / self.settings_file

    def skill(self, project: Path | None) -> Path:
        folder = self.folder(project) if self.own_skills else (project or Path.home()) / ".agents"
        return folder / "skills/proofrun/SKILL.md"

    def entry(self, event: str, program: str, run: bool) -> dict[str, object]:
        """Returns the item to add to the event's list of hooks."""
        command = f"{program} hook {self.name}{' --run' if run else ''}{self.command_suffix}"
        seconds = _TIMEOUT_WITH_CHECKS_SECONDS if run and event == self.turn_ends else _TIMEOUT_SECONDS
        handler: dict[str, object] = {"command": command, "timeout": seconds * self.timeout_units_per_second}
        if event == self.turn_ends:
            handler |= self.turn_end_options
        return {"hooks": [{"type": "command", **handler}]} if self.groups_handlers else handler


HOSTS = {
    host.name: host
    for host in (
        Host(
            "claude",
            "settings.json",
            "UserPromptSubmit",
            "Stop",
            folder_variable="CLAUDE_CONFIG_DIR",
            own_skills=True,
        ),
        Host(
            "codex",
            "hooks.json",
            "UserPromptSubmit",
            "Stop",
            folder_variable="CODEX_HOME",
            next_step="Codex skips a new or changed hook until you trust it: open /hooks there.",
        ),
        Host(
            "cursor",
            "hooks.json",
            "beforeSubmitPrompt",
            "stop",
            other_events=("afterAgentResponse",),
            groups_handlers=False,
            settings_version=1,
            # We count blocks ourselves. Cursor documents its cap of 5 as applying to a whole conversation.
            turn_end_options={"loop_limit": None},
        ),
        Host(
            "gemini",
            "settings.json",
            "BeforeAgent",
            "AfterAgent",
            timeout_units_per_second=1000,
            allows_comments=True,
            # Gemini reads exit code 127 as a denial, so it would refuse every prompt if ProofRun is missing.
            command_suffix=" || exit 1",
        ),
    )
}
