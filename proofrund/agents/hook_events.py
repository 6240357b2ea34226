"""Parses the events that agent hosts send to a hook, and builds the replies that they understand."""

import json
import os

import msgspec

Reply = dict[str, object]

_MARK = "ProofRun:"
_ENDED_STATUSES = {"completed", "failed", "killed", "stopped", "cancelled"}
_MAX_TEXT = 9000


class _Background(msgspec.Struct):
    status: str | None = None


class HookEvent(msgspec.Struct):
    """An event from any of the four hosts. Each host sets only some of the fields."""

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

    @classmethod
    def parse(cls, data: bytes) -> "HookEvent":
        # Uses the standard parser, because a host may cut a reply in the middle of a surrogate pair.
        return msgspec.convert(json.loads(data), cls)

    @property
    def starts_turn(self) -> bool:
        return self.hook_event_name in ("UserPromptSubmit", "beforeSubmitPrompt", "BeforeAgent")

    @property
    def only_carries_reply(self) -> bool:
        return self.hook_event_name == "afterAgentResponse"

    @property
    def ends_turn(self) -> bool:
        """True if the agent is ending its turn normally. An aborted turn is never blocked."""
        return self.hook_event_name in ("Stop", "stop", "AfterAgent") and self.status in (None, "completed")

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
        text = self.last_assistant_message or self.prompt_response or self.text or ""
        return text.encode(errors="replace").decode()

    @property
    def places(self) -> list[bytes]:
        """The real paths of the agent's current folder and workspace roots."""
        named = filter(None, [self.cwd, *(self.workspace_roots or ())])
        return [os.path.realpath(os.fsencode(place)) for place in named]


def proceed(event: HookEvent) -> Reply:
    return {"continue": True} if event.hook_event_name == "beforeSubmitPrompt" else {}


def block(host: str, objections: list[str]) -> Reply:
    """Returns the reply that makes the agent continue its turn."""
    reason = "\n".join([f"{_MARK} the receipts do not support ending this turn.", *objections])[:_MAX_TEXT]
    return {"followup_message": reason} if host == "cursor" else {"decision": "block", "reason": reason}


def tell_user(*facts: str) -> Reply:
    """Returns a reply that shows `facts` to the user and blocks nothing."""
    return {"systemMessage": f"{_MARK} {'; '.join(facts)}"[:_MAX_TEXT]} if facts else {}
