"""Describes where each agent host keeps its hooks, and in what format."""

import os
from dataclasses import dataclass, field
from pathlib import Path

_TIMEOUT_SECONDS = 60  # the first scan of a large worktree hashes all of it
_TIMEOUT_WITH_CHECKS_SECONDS = 1800


def timeout_seconds(runs_checks: bool) -> int:
    return _TIMEOUT_WITH_CHECKS_SECONDS if runs_checks else _TIMEOUT_SECONDS


@dataclass(frozen=True)
class Host:
    name: str
    settings_file: str
    turn_starts: str
    turn_ends: str
    worker_ends: str = ""
    before_tool: str = ""
    shell_tool: str = ""
    """Set if the hook is called before each shell command."""
    write_tools: tuple[str, ...] = ()
    """The tools before which the hook is called if guards are declared."""
    other_events: tuple[str, ...] = ()
    folder_variable: str = ""
    home_variable: str = ""
    personal_file: str = ""
    """Settings that are not shared, which the host reads at the worktree's root wherever it starts."""
    has_plugin: bool = False
    needs_project_folder: bool = False
    """True if the host reads a project's settings only when it starts in that very folder."""
    skips_git_hooks: bool = False
    own_skills: bool = False
    groups_handlers: bool = True
    timeout_units_per_second: int = 1
    settings_version: int | None = None
    allows_comments: bool = False
    command_suffix: str = ""
    turn_end_options: dict[str, object] = field(default_factory=dict)
    next_step: str = ""

    def events(self, guarded: bool) -> tuple[str, ...]:
        before_tool = self.before_tool if guarded or self.shell_tool else ""
        named = (self.turn_starts, before_tool, *self.other_events, self.worker_ends, self.turn_ends)
        return tuple(filter(None, named))

    def folder(self, project: Path | None) -> Path:
        """Returns the host's settings folder in the project, or the user's own if `project` is None."""
        if project is None and (moved := os.environ.get(self.folder_variable)):
            return Path(moved)
        if project is None and self.has_plugin:
            return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", self.name)
        return (project or self._home()) / f".{self.name}"

    def settings(self, project: Path | None) -> Path:
        return self.folder(project) / self.settings_file

    def personal_settings(self, root: Path) -> Path | None:
        return self.folder(root) / self.personal_file if self.personal_file else None

    def skill(self, project: Path | None) -> Path:
        folder = self.folder(project) if self.own_skills else (project or self._home()) / ".agents"
        return folder / "skills/proofrun/SKILL.md"

    def entry(self, event: str, program: str, run: bool, guarded: bool) -> dict[str, object]:
        """Returns the item to add to the event's list of hooks."""
        command = f"{program} hook {self.name}{' --run' if run else ''}{self.command_suffix}"
        is_ending = event in (self.turn_ends, self.worker_ends)
        seconds = timeout_seconds(run and is_ending)
        handler: dict[str, object] = {"command": command, "timeout": seconds * self.timeout_units_per_second}
        if is_ending:
            handler |= self.turn_end_options
        matcher = {"matcher": self.matcher(guarded)} if event == self.before_tool else {}
        return {
            **matcher,
            **({"hooks": [{"type": "command", **handler}]} if self.groups_handlers else handler),
        }

    def matcher(self, guarded: bool) -> str:
        return "|".join(filter(None, (self.shell_tool, *(self.write_tools if guarded else ()))))

    def _home(self) -> Path:
        return Path(os.environ.get(self.home_variable) or Path.home())


HOSTS = {
    host.name: host
    for host in (
        Host(
            "claude",
            "settings.json",
            "UserPromptSubmit",
            "Stop",
            other_events=("SubagentStart",),
            worker_ends="SubagentStop",
            before_tool="PreToolUse",
            shell_tool="Bash",
            write_tools=("Write", "Edit", "MultiEdit"),
            folder_variable="CLAUDE_CONFIG_DIR",
            personal_file="settings.local.json",
            needs_project_folder=True,
            own_skills=True,
        ),
        Host(
            "codex",
            "hooks.json",
            "UserPromptSubmit",
            "Stop",
            other_events=("SubagentStart",),
            worker_ends="SubagentStop",
            before_tool="PreToolUse",
            write_tools=("apply_patch",),
            folder_variable="CODEX_HOME",
            next_step="Codex skips a new or changed hook until you trust it: open /hooks there.",
        ),
        Host(
            "cursor",
            "hooks.json",
            "beforeSubmitPrompt",
            "stop",
            worker_ends="subagentStop",
            other_events=("afterAgentResponse",),
            before_tool="preToolUse",
            write_tools=("Write",),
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
            before_tool="BeforeTool",
            shell_tool="run_shell_command",
            write_tools=("write_file", "replace"),
            home_variable="GEMINI_CLI_HOME",
            needs_project_folder=True,
            skips_git_hooks=True,
            timeout_units_per_second=1000,
            allows_comments=True,
            # Gemini reads exit code 127 as a denial, so it would refuse every prompt if ProofRun is missing.
            command_suffix=" || exit 1",
        ),
        Host("opencode", "plugins/proofrun.js", "UserPromptSubmit", "Stop", has_plugin=True),
    )
}
