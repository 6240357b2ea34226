"""Serves a scripted model on loopback while a command runs: `model.py STEPS REQUESTS COMMAND`.

STEPS is a JSON list. A string is a closing reply, and `[tool, arguments]` is a call. Each request that offers
tools gets the next step, and is saved in REQUESTS. Other requests, such as for a title, get a fixed reply.
A last step `{"worker": STEPS}` scripts a worker that was given WORKER_PROMPT, and runs beside its parent.
"""

import itertools
import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8400  # always free, since each run has a network of its own
URL = f"http://127.0.0.1:{PORT}"
WORKER_PROMPT = "You are the worker."


def anthropic(step, name):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": name, "type": "message", "role": "assistant", "model": "scripted", "content": []}
    if isinstance(step, str):
        block, delta, why = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    else:
        block, why = {"type": "tool_use", "id": name, "name": step[0], "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    yield {"type": "message_start", "message": {**message, "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": why}, "usage": usage}
    yield {"type": "message_stop"}


def responses(step, name):
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    else:
        namespace, _, tool = step[0].rpartition(".")
        item = {"type": "function_call", "call_id": name, "name": tool, "arguments": json.dumps(step[1])}
        item |= {"namespace": namespace} if namespace else {}
    yield {"type": "response.created", "response": {"id": name}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": name}}


def gemini(step, _):
    part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step[0], "args": step[1]}}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


def chat(step, name):
    if isinstance(step, str):
        delta, why = {"content": step}, "stop"
    else:
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        call = {"index": 0, "id": name, "type": "function", "function": function}
        delta, why = {"tool_calls": [call]}, "tool_calls"
    yield {"id": name, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {"id": name, "choices": [{"index": 0, "delta": {}, "finish_reason": why}]}


FORMATS = {
    "/messages": anthropic,
    "/responses": responses,
    ":streamGenerateContent": gemini,
    "/chat/completions": chat,
}


def _still_running(request):
    """Returns the id of a command that Codex stopped waiting for, as it does after 30 s on a busy machine."""
    outputs = [str(item["output"]) for item in request.get("input", ()) if "output" in item]
    found = outputs and re.search(r"Process running with session ID (\d+)", outputs[-1])
    return found and int(found[1])


def main(steps_file, requests_file, command):
    steps, requests = json.loads(Path(steps_file).read_text()), []
    of_worker = steps.pop()["worker"] if steps and isinstance(steps[-1], dict) else []
    numbers = itertools.count(1)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            path = self.path.partition("?")[0]
            if not (events := next((form for end, form in FORMATS.items() if path.endswith(end)), None)):
                self.send_error(404)
                return
            step = "Scripted"
            if running := _still_running(request):
                step = "write_stdin", {"session_id": running, "chars": "", "yield_time_ms": 30_000}
            elif f'"text": "{WORKER_PROMPT}"' in json.dumps(request):
                step = of_worker.pop(0) if of_worker else step
            elif request.get("tools"):
                requests.append(request)
                step = steps.pop(0) if steps else "The script has ended."
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events(step, f"step_{next(numbers)}"):
                kind = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{kind}data: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    exit_code = subprocess.call(["bash", "-ec", command])
    Path(requests_file).write_text(json.dumps(requests))
    return exit_code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
