import html
import re
import signal
import urllib.request
from hashlib import sha256
from urllib.parse import urljoin

from tests.long_log import lengthen_log
from tests.report.browsing import serving
from tests.support import PATIENCE, until


def test_it_answers_only_reads_that_have_the_token_and_a_loopback_name(repo):
    with serving(repo) as server:
        answer = server.ask(server.home)
        assert answer.status == 200
        assert "default-src 'none'" in answer.getheader("Content-Security-Policy")
        token = server.url.split("/")[3]
        for url in (
            "/",
            server.home.replace(token, "wrong"),
            server.home.replace(token, "%C3%A9") + "events",
        ):
            assert server.ask(url).status == 403
        assert server.ask(server.home, Host=f"rebound.invalid:{server.port}").status == 403
        assert server.ask(server.home, "POST").status == 405
        assert server.ask(server.home + "?before=soon").status == 400
        assert server.ask(server.home + "output/..").status == 404
        assert server.ask(server.home + "artifact/" + sha256(b"absent").hexdigest()).status == 404
        assert server.ask(server.url + "elsewhere/").status == 404
        assert "already in use" in repo.proofrun("ui", "--port", str(server.port), exits=1)


def test_ctrl_c_ends_it_quietly_while_a_page_listens(repo):
    with (
        serving(repo) as server,
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(server.home + "events") as events,
    ):
        assert events.readline().startswith(b"data: ")
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(PATIENCE) == -signal.SIGINT
        assert "Traceback" not in server.process.stderr.read()


def test_paging_shows_each_run_once_in_both_directions(repo):
    repo.green()
    lengthen_log(repo.path, 61)
    logged = [entry["id"] for entry in repo.entries() if "check" in entry and "id" in entry]
    with serving(repo) as server:

        def walk(url, link):
            text = server.ask(url).text
            onward = re.search(f'id="{link}" href="([^#]*)', text)
            rest = walk(urljoin(server.home, html.unescape(onward[1])), link) if onward else []
            return [(url, re.findall(r'id="run-(\w+)"', text)), *rest]

        back = walk(server.home, "older")
        assert [run for _, runs in back for run in runs] == logged[::-1]
        assert walk(back[-1][0], "newer") == back[::-1]


def test_a_log_changed_while_it_serves_shows_no_run(repo, monkeypatch):
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")
    repo.green()
    with serving(repo) as server:
        until(lambda: ">PASS<" in server.ask(server.home).text)
        repo.log.write_text(repo.log.read_text().replace("check.sh", "forged.sh"))
        text = server.ask(server.home).text
        assert "does not verify" in text
        assert "forged" not in text
        assert ">PASS<" not in text
