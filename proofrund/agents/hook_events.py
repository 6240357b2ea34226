"""What the four agent hosts send to a hook, and the replies that they understand."""

import json
import os

import msgspec

Reply = dict[str, object]

_MARK = "ProofRun:"
_OVER = {"completed", "failed", "killed", "stopped", "cancelled"}
_MAX_TEXT = 9000


class _Background(msgspec.Struct):
    status: str | None = None


class HookEvent(msgspec.Struct):
    """The fields of all four hosts."""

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
        # The standard parser, because hosts may cut a reply in the midst of a surrogate pair.
        return msgspec.convert(json.loads(data), cls)

    @property
    def starts_turn(self) -> bool:
        return self.hook_event_name in ("UserPromptSubmit", "beforeSubmitPrompt", "BeforeAgent")

    @property
    def only_gives_message(self) -> bool:
        return self.hook_event_name == "afterAgentResponse"

    @property
    def ends_turn(self) -> bool:
        """One that was aborted is not held up."""
        return self.hook_event_name in ("Stop", "stop", "AfterAgent") and self.status in (None, "completed")

    @property
    def echoes_a_block(self) -> bool:
        """Some hosts hand our reason back as a prompt, which begins no new turn."""
        return _MARK in (self.prompt or "")

    @property
    def has_background_work(self) -> bool:
        return any(task.status not in _OVER for task in self.background_tasks or ())

    @property
    def message(self) -> str:
        text = self.last_assistant_message or self.prompt_response or self.text or ""
        return text.encode(errors="replace").decode()

    @property
    def places(self) -> list[bytes]:
        named = filter(None, [self.cwd, *(self.workspace_roots or ())])
        return [os.path.realpath(os.fsencode(place)) for place in named]


def go_on(event: HookEvent) -> Reply:
    return {"continue": True} if event.hook_event_name == "beforeSubmitPrompt" else {}


def block(host: str, objections: list[str]) -> Reply:
    reason = "\n".join([f"{_MARK} the receipts do not support ending this turn.", *objections])[:_MAX_TEXT]
    return {"followup_message": reason} if host == "cursor" else {"decision": "block", "reason": reason}


def tell_user(*facts: str) -> Reply:
    return {"systemMessage": f"{_MARK} {'; '.join(facts)}"[:_MAX_TEXT]} if facts else {}
