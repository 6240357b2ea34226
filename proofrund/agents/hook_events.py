"""Parses the events that agent hosts send to a hook, and builds the replies that they understand."""

import json
import os

import msgspec

from proofrund.kernel.host.folders import real_path

Reply = dict[str, object]

_MARK = "ProofRun:"
_STARTS = ("UserPromptSubmit", "beforeSubmitPrompt", "BeforeAgent", "SubagentStart")
_ENDINGS = ("Stop", "stop", "AfterAgent", "SubagentStop", "subagentStop")
_TO_A_WORKER = "Only the next reply reaches the agent that delegated this work, so it needs the whole report."
_ENDED_STATUSES = {"completed", "failed", "killed", "stopped", "cancelled"}
_MAX_TEXT = 9000


class _Background(msgspec.Struct):
    status: str | None = None


class HookEvent(msgspec.Struct):
    """An event from any host. Each host sets only some of the fields."""

    hook_event_name: str
    session_id: str | None = None
    conversation_id: str | None = None
    cwd: str | None = None
    workspace_roots: list[str] | None = None
    prompt: str | None = None
    last_assistant_message: str | None = None
    prompt_response: str | None = None
    text: str | None = None
    status: str | None = None
    background_tasks: list[_Background] | None = None
    cursor_version: str | None = None
    agent_id: str | None = None
    subagent_id: str | None = None
    agent_type: str | None = None
    summary: str | None = None
    modified_files: list[str] | None = None
    tool_input: dict[str, object] | None = None

    @classmethod
    def parse(cls, data: bytes) -> "HookEvent":
        # Uses the standard parser, because a host may cut a reply in the middle of a surrogate pair.
        return msgspec.convert(json.loads(data), cls)

    @property
    def starts_turn(self) -> bool:
        return self.hook_event_name in _STARTS

    @property
    def worker(self) -> str:
        """The id of the delegated worker that this event is about. It is empty for the main agent."""
        is_of_worker = self.hook_event_name.lower().startswith("subagent")
        return self.agent_id or self.subagent_id or ("unnamed" if is_of_worker else "")

    @property
    def only_carries_reply(self) -> bool:
        return self.hook_event_name == "afterAgentResponse"

    @property
    def ends_turn(self) -> bool:
        """True if the agent is ending its turn normally. An aborted turn is never blocked."""
        is_hosts_own = self.worker and self.agent_type == ""  # such as the one that suggests a prompt
        return self.hook_event_name in _ENDINGS and self.status in (None, "completed") and not is_hosts_own

    @property
    def echoes_a_block(self) -> bool:
        """True if the prompt holds our reason for a block, which some hosts send back as a prompt."""
        return _MARK in (self.prompt or "")

    @property
    def has_background_work(self) -> bool:
        return any(task.status not in _ENDED_STATUSES for task in self.background_tasks or ())

    @property
    def message(self) -> str:
        """The agent's closing reply."""
        text = self.last_assistant_message or self.prompt_response or self.text or self.summary or ""
        return text.encode(errors="replace").decode()

    @property
    def places(self) -> list[bytes]:
        """The real paths of the agent's current folder and workspace roots."""
        named = filter(None, [self.cwd, *(self.workspace_roots or ())])
        return [real_path(os.fsencode(place)) for place in named]


def proceed(event: HookEvent) -> Reply:
    return {"continue": True} if event.hook_event_name == "beforeSubmitPrompt" else {}


def tell_agent(event: HookEvent, text: str) -> Reply:
    """Returns a reply that adds `text` to the start of a turn. Cursor documents no way to do that."""
    if not text or event.cursor_version is not None or event.hook_event_name == "beforeSubmitPrompt":
        return proceed(event)
    added = {"hookEventName": event.hook_event_name, "additionalContext": text[:_MAX_TEXT]}
    return {"hookSpecificOutput": added}


def with_command(event: HookEvent, command: str) -> Reply:
    """Returns a reply that replaces a shell command. It has no decision, so the host's own rules apply."""
    field = "tool_input" if event.hook_event_name == "BeforeTool" else "updatedInput"
    changed = {**(event.tool_input or {}), "command": command}
    return {"hookSpecificOutput": {"hookEventName": event.hook_event_name, field: changed}}


def refuse_tool(host: str, event: HookEvent, findings: str) -> Reply:
    """Returns the reply that keeps a tool from writing."""
    reason = f"{_MARK} nothing was written, because a guard flags the new text.\n{findings}"[:_MAX_TEXT]
    if host == "cursor":
        return {"permission": "deny", "user_message": reason, "agent_message": reason}
    if host == "gemini":
        return {"decision": "deny", "reason": reason}
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": event.hook_event_name, **decision}}


def block(host: str, objections: list[str], is_worker: bool) -> Reply:
    """Returns the reply that makes the agent continue its turn."""
    lines = [f"{_MARK} the receipts do not support ending this turn.", *objections]
    reason = "\n".join(lines)[:_MAX_TEXT] + (f"\n{_TO_A_WORKER}" if is_worker else "")
    return {"followup_message": reason} if host == "cursor" else {"decision": "block", "reason": reason}


def tell_user(*facts: str) -> Reply:
    """Returns a reply that shows `facts` to the user and blocks nothing."""
    return {"systemMessage": f"{_MARK} {'; '.join(facts)}"[:_MAX_TEXT]} if facts else {}
