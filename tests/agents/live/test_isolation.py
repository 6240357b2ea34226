"""What the hosts run in."""

import json

PROBE = """
import json, os, socket
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
print(json.dumps({
    "root": 0 in (*os.getresuid(), *os.getresgid()),
    "capabilities": int(status["CapPrm"], 16),
    "networks": [name for _, name in socket.if_nameindex()],
    "home": sorted(os.listdir(os.environ["HOME"])),
    "inherited": "OUT" in os.environ,
}))
"""


def test_a_command_has_no_privilege_network_or_inheritance(box):
    box.write("probe.py", PROBE)
    assert json.loads(box.sh("python probe.py")) == {
        "root": False,
        "capabilities": 0,
        "networks": ["lo"],
        "home": [".gitconfig", "project"],
        "inherited": False,
    }
