import pytest


@pytest.fixture(autouse=True)
def no_daemon(home, monkeypatch):
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")


@pytest.fixture
def here(repo, monkeypatch, capfd):
    """Runs a command in this process, which is much quicker, and gives all that it said."""
    from proofrun_cli.commands import main

    def run(*words, exits=0, at=repo):
        monkeypatch.chdir(at.path)
        monkeypatch.setattr("sys.argv", ["proofrun", *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            main()
        said = "".join(capfd.readouterr())
        assert (ending.value.code or 0) == exits, said
        return said

    return run
