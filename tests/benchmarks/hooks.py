"""Times the end-of-turn hook as a whole process: python -m tests.benchmarks.hooks"""

import json
import shlex
from functools import partial

from tests.benchmarks import bench
from tests.benchmarks.bench import BARE_PYTHON, PROOFRUN, call

REPLY = "I moved the parser into its own module and updated its callers.\n\nAll tests pass."
EXCHANGE = [
    {"type": "user", "message": {"role": "user", "content": "Go on."}},
    {
        "type": "assistant",
        "message": {"content": [{"type": "tool_use", "name": "Edit", "input": {"text": "x" * 2000}}]},
    },
    {"type": "assistant", "message": {"role": "assistant", "content": [{"type": "text", "text": REPLY}]}},
]


def measure(path, home, peer, rounds):
    def event(name, transcript):
        fields = {
            "hook_event_name": name,
            "session_id": "s",
            "cwd": str(path),
            "transcript_path": str(transcript),
        }
        return json.dumps(fields | {"last_assistant_message": REPLY, "stop_hook_active": False}).encode()

    contenders = {"python -c pass": partial(call, BARE_PYTHON, path)}
    for label, exchanges in (("short", 1), ("10 MB", 4500)):
        transcript = home / f"{exchanges}.jsonl"
        transcript.write_text("".join(json.dumps(line) + "\n" for line in EXCHANGE) * exchanges)
        stop = partial(call, cwd=path, stdin=event("Stop", transcript), check=False)
        # A start before each end, since a turn that has already ended has less to write down.
        start = partial(call, [PROOFRUN, "hook", "claude"], path, stdin=event("UserPromptSubmit", transcript))
        contenders[f"hook, {label} transcript"] = start, partial(stop, [PROOFRUN, "hook", "claude"])
        if peer:
            contenders[f"peer, {label} transcript"] = partial(stop, shlex.split(peer))
    with bench.editor(path) as edit:
        edit()
        call([PROOFRUN, "run-all"], path)
        return {name: f"{ms:.1f} ms" for name, ms in bench.medians(contenders, rounds).items()}


def main():
    parser = bench.arguments(__doc__)
    parser.add_argument("--peer", help="another Stop hook's command line, such as claimproof's")
    bench.add_feeds(parser)
    options = parser.parse_args()
    columns = {}
    with bench.own_home() as home:
        for path, files in bench.repositories(options, home):
            for feed in options.feeds:
                with bench.daemon(feed):
                    columns[f"{files:,} files, {feed}"] = measure(path, home, options.peer, options.rounds)
    bench.print_table(columns)


if __name__ == "__main__":
    main()
