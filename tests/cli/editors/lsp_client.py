"""Just enough of an editor to talk to `proofrun lsp` over its stdio."""

import itertools
import json
import subprocess
import threading

from tests.support import PATIENCE, until


class Client:
    def __init__(self, folder):
        self.process = subprocess.Popen(
            ["proofrun", "lsp", "--stdio"], cwd="/", stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.received = []
        self._ids = itertools.count(1)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        abilities = {"workspace": {"codeLens": {"refreshSupport": True}}}
        self.ask("initialize", processId=None, rootUri=folder.as_uri(), capabilities=abilities)
        self.tell("initialized")

    def close(self):
        self.process.stdin.close()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self._reader.join()
            self.process.stdout.close()

    def tell(self, method, **params):
        self._send(method=method, params=params)

    def begin(self, method, **params):
        self._send(id=(number := next(self._ids)), method=method, params=params or None)
        return number

    def ask(self, method, **params):
        number = self.begin(method, **params)
        [reply] = until(lambda: [m for m in self.received if m.get("id") == number], f"a reply to {method}")
        assert "error" not in reply, reply
        return reply["result"]

    def execute(self, command):
        return self.ask(
            "workspace/executeCommand", command=command["command"], arguments=command["arguments"]
        )

    def open(self, path):
        document = {"uri": path.as_uri(), "languageId": "", "version": 1, "text": path.read_bytes().decode()}
        self.tell("textDocument/didOpen", textDocument=document)

    def change(self, path, text):
        document = {"uri": path.as_uri(), "version": next(self._ids)}
        self.tell("textDocument/didChange", textDocument=document, contentChanges=[{"text": text}])

    def lenses(self, path):
        return self.ask("textDocument/codeLens", textDocument={"uri": path.as_uri()})

    def heard(self, method):
        return [message.get("params") for message in self.received if message.get("method") == method]

    def sees(self, summary):
        def matching():
            latest = {status["project"]: status for status in self.heard("proofrun/status")}
            return next((status for status in latest.values() if status["summary"] == summary), None)

        return until(matching, f"the summary {summary!r}")

    def marks(self, path, containing):
        """The file's diagnostics, once one of them says `containing`."""

        def matching():
            all_files = self.heard("textDocument/publishDiagnostics")
            latest = [[], *(p["diagnostics"] for p in all_files if p["uri"] == path.as_uri())][-1]
            return any(containing in mark["message"] for mark in latest) and latest

        return until(matching, f"a mark saying {containing!r}")

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def _read(self):
        while header := self.process.stdout.readline():
            length = int(header.removeprefix(b"Content-Length: "))  # stray output fails here
            while self.process.stdout.readline().strip():
                pass
            self.received.append(json.loads(self.process.stdout.read(length)))
