"""A real host's write is refused if a guard flags it."""

from tests.agents.live.hosts import Claude
from tests.agents.live.isolation import PROJECT


def test_a_flagged_write_is_refused_and_another_goes_through(box):
    host = Claude(box, sandbox=False)
    host.headless = host.headless.replace("Bash", "Write")
    box.write(".proofrun.yml", "guards:\n  typed-scope:\n")
    host.install()
    talk = host.play(
        host.create(f"{PROJECT}/scan.py", 'roots = ["/srv/a", "/opt/b"]\n'),
        host.create(f"{PROJECT}/one.py", 'ROOT = "/srv/a"\n'),
        "That is all.",
    )
    assert "scan.py:1: typed-scope" in talk.heard[1], repr(talk)
    assert not box.exists("scan.py")
    assert box.exists("one.py"), repr(talk)
