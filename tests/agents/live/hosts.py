"""Points each real host at the scripted model, and runs it headless."""

import json
import platform
import shlex
from typing import NamedTuple

from tests.agents.live.isolation import HOME, PROJECT
from tests.agents.live.model import URL

BLOCK = "ProofRun: the receipts do not support ending this turn."
_KEY = "made-up"
_MODULES = "/opt/hosts/node_modules"
_CPU = "arm64" if platform.machine() == "aarch64" else "x64"


def _strings(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield value


class Conversation(NamedTuple):
    printed: str
    heard: list[str]
    """Before each step, the text that the host sent the model and had not sent the time before."""

    def __repr__(self):
        return "\n---\n".join([*(text[-1200:] for text in self.heard[1:]), self.printed[-1500:]])


class Host:
    name: str
    program: str
    headless: str

    def __init__(self, box, sandbox):
        self.box = box
        box.write(f"/opt/venv/bin/{self.name}", f'#!/bin/sh\nexec {_MODULES}/{self.program} "$@"\n', 0o755)
        self.configure(sandbox)

    def install(self, option=""):
        self.box.sh(
            f"proofrun hook install {self.name} {option}; git add -A; git commit -q --allow-empty -m hook"
        )

    def play(self, *steps, command=None, exits=0):
        """Runs the host, or a command that starts it. The model must be asked for exactly these steps."""
        self.box.write(f"{HOME}/steps.json", steps)
        command = shlex.quote(command or f"{self.headless} 'Mend add.'")
        printed = self.box.sh(f"python /opt/model.py ~/steps.json ~/requests.json {command}", exits)
        requests = json.loads(self.box.read(f"{HOME}/requests.json"))
        heard, before = [], []
        for request in requests:
            texts = list(_strings([request.get(key) for key in ("messages", "input", "contents")]))
            new = list(texts)
            for text in before:
                if text in new:
                    new.remove(text)
            heard.append("\n".join(new))
            before = texts
        conversation = Conversation(printed, heard)
        assert len(heard) == sum(not isinstance(step, dict) for step in steps), repr(conversation)
        return conversation


class Claude(Host):
    name = "claude"
    program = f"@anthropic-ai/claude-code-linux-{_CPU}/claude"
    headless = "claude --permission-mode default --allowedTools Bash -p"

    def configure(self, sandbox):
        self.box.env |= {
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": _KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        settings = {"enabled": sandbox, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
        self.box.write(f"{HOME}/.claude/settings.json", {"sandbox": settings})

    def shell(self, command):
        return "Bash", {"command": command, "timeout": 600_000}

    def create(self, path, text):
        return "Write", {"file_path": path, "content": text}

    def replace(self, path, old, new):
        return ("Read", {"file_path": path}), (
            "Edit",
            {"file_path": path, "old_string": old, "new_string": new},
        )


class Codex(Host):
    name = "codex"
    program = ".bin/codex"
    # A user trusts the hooks in Codex's terminal interface; this flag is its stand-in for automation.
    headless = "codex exec --dangerously-bypass-hook-trust"

    def configure(self, sandbox):
        self.box.env["SCRIPTED_KEY"] = _KEY
        self.box.write(
            f"{HOME}/.codex/config.toml",
            f"""
            model = "scripted"
            model_provider = "scripted"
            sandbox_mode = "{"workspace-write" if sandbox else "danger-full-access"}"
            allow_login_shell = false
            projects."{PROJECT}".trust_level = "trusted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{URL}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"
            """,
        )

    def shell(self, command):
        return "exec_command", {"cmd": command, "yield_time_ms": 30_000}

    def create(self, path, text):
        return self.shell(f"printf %s {shlex.quote(text)} > {path}")

    def replace(self, path, old, new):
        return [self.shell(f"sed -i 's/{old}/{new}/' {path}")]


class Gemini(Host):
    name = "gemini"
    program = ".bin/gemini"
    headless = "gemini --approval-mode yolo -p"

    def configure(self, sandbox):
        self.box.env |= {
            "GOOGLE_GEMINI_BASE_URL": URL,
            "GEMINI_API_KEY": _KEY,
            "GEMINI_MODEL": "scripted",
            "GEMINI_CLI_NO_RELAUNCH": "true",  # otherwise it starts twice, to get a larger heap
        }
        security = {"auth": {"selectedType": "gemini-api-key"}, "toolSandboxing": sandbox}
        settings = {"security": security, "privacy": {"usageStatisticsEnabled": False}}
        self.box.write(f"{HOME}/.gemini/settings.json", settings)
        self.box.write(f"{HOME}/.gemini/trustedFolders.json", {PROJECT: "TRUST_FOLDER"})

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def create(self, path, text):
        return "write_file", {"file_path": path, "content": text}

    def replace(self, path, old, new):
        return [("replace", {"file_path": path, "instruction": "Mend", "old_string": old, "new_string": new})]


class Opencode(Host):
    name = "opencode"
    program = f"opencode-linux-{_CPU}/bin/opencode"
    headless = "opencode run"

    def configure(self, sandbox):
        assert not sandbox, "opencode has none"
        self.box.env |= {"OPENCODE_DISABLE_MODELS_FETCH": "1", "npm_config_offline": "true"}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/v1", "apiKey": _KEY},
            "models": {"scripted": {}},
        }
        settings = {"model": "scripted/scripted", "provider": {"scripted": provider}, "autoupdate": False}
        self.box.write(f"{HOME}/.config/opencode/opencode.json", settings)

    def shell(self, command):
        return "bash", {"command": command, "description": "A step", "timeout": 600_000}

    def create(self, path, text):
        return "write", {"filePath": path, "content": text}

    def replace(self, path, old, new):
        return [("edit", {"filePath": path, "oldString": old, "newString": new})]
