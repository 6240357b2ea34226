"""Where each host keeps its hooks, and how it spells them."""

import os
from dataclasses import dataclass, field
from pathlib import Path

_PATIENCE = 60  # seconds; the first look at a large worktree hashes all of it
_PATIENCE_WITH_CHECKS = 1800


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
    ticks_a_second: int = 1
    settings_version: int | None = None
    allows_comments: bool = False
    command_suffix: str = ""
    options_at_the_end: dict[str, object] = field(default_factory=dict)
    next_step: str = ""

    @property
    def events(self) -> tuple[str, ...]:
        return (self.turn_starts, *self.other_events, self.turn_ends)

    def folder(self, project: Path | None) -> Path:
        """With no project, the user's."""
        if project is None and (moved := os.environ.get(self.folder_variable)):
            return Path(moved)
        return (project or Path.home()) / f".{self.name}"

    def settings(self, project: Path | None) -> Path:
        return self.folder(project) / self.settings_file

    def skill(self, project: Path | None) -> Path:
        folder = self.folder(project) if self.own_skills else (project or Path.home()) / ".agents"
        return folder / "skills/proofrun/SKILL.md"

    def entry(self, event: str, program: str, run: bool) -> dict[str, object]:
        """What goes into the event's list."""
        command = f"{program} hook {self.name}{' --run' if run else ''}{self.command_suffix}"
        seconds = _PATIENCE_WITH_CHECKS if run and event == self.turn_ends else _PATIENCE
        handler: dict[str, object] = {"command": command, "timeout": seconds * self.ticks_a_second}
        if event == self.turn_ends:
            handler |= self.options_at_the_end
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
            # We count blocks ourselves. Cursor's cap of 5 is documented as one for a whole conversation.
            options_at_the_end={"loop_limit": None},
        ),
        Host(
            "gemini",
            "settings.json",
            "BeforeAgent",
            "AfterAgent",
            ticks_a_second=1000,
            allows_comments=True,
            # Gemini takes the shell's 127 for a denial, so without ProofRun it would refuse every prompt.
            command_suffix=" || exit 1",
        ),
    )
}
