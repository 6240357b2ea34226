"""The prompt among a user's own settings, and in scripts."""

import os
import signal

import pytest

from tests.support import need, stop_daemon

ANSWER = (
    'answer() { until proofrun_prompt; [ "$PROOFRUN_STATE" != unknown ]; do :; done; echo $PROOFRUN_STATE; }'
)


@pytest.fixture(params=["bash", "zsh"])
def script(request, repo):
    need(request.param)
    repo.green()

    def run(body, before="", **how):
        text = f'{before}\neval "$(proofrun shell-init {request.param})"\n{ANSWER}\n{body}'
        done = repo.call([request.param, "-c", text], **how)
        assert done.stderr == ""
        return done.stdout.splitlines()

    run.shell = request.param
    return run


def test_a_moved_folder_is_not_taken_for_the_one_in_its_place(script):
    moves = 'mv "$PWD" "$PWD.old"; cp -a "$PWD.old" "$PWD"; echo bad > src/app.txt'
    assert script(f"answer; {moves}; answer") == ["PASS", "STALE"]


def test_a_deleted_folder_has_no_state(script):
    assert script("mkdir gone; cd gone; answer; rmdir ../gone; answer") == ["PASS", ""]


def test_subshells_can_ask_at_once(script):
    body = "for n in 1 2 3; do (for m in 1 2 3 4 5 6 7 8; do answer; done) & done; wait; echo $(answer)"
    assert script(body) == ["PASS"] * 25


def test_a_script_starts_the_daemon_before_its_first_question(script):
    stop_daemon()
    assert '"pid"' in "".join(script("proofrun daemon status --json"))


def test_it_answers_where_no_daemon_is_wanted(script):
    stop_daemon()
    assert script("answer; answer; answer", env={"CI": "true"}) == ["PASS"] * 3


def test_it_answers_after_its_fifos_are_removed(script):
    assert script("rm $XDG_RUNTIME_DIR/proofrun/shell-*; answer; touch new; answer") == ["PASS", "STALE"]


def test_a_frozen_daemon_never_blocks_it(script, repo):
    pid = repo.daemon_pid()
    prompts = "for ((n = 0; n < 3000; n++)); do proofrun_prompt; done; echo $PROOFRUN_STATE"
    try:
        assert script(f"_proofrun=(false); kill -STOP {pid}; {prompts}") == ["unknown"]
    finally:
        os.kill(pid, signal.SIGCONT)


def test_options_and_aliases_do_not_disturb_it(script):
    own = "shopt -s expand_aliases" if script.shell == "bash" else "setopt ksh_arrays sh_word_split"
    before = f"{own}; set -euC; IFS=1; alias read=false printf=false"
    assert script("answer; touch new; answer", before) == ["PASS", "STALE"]


@pytest.mark.parametrize("env", [{}, {"PROOFRUN_NO_DAEMON": "1"}])
def test_read_only_variables_and_functions_do_not_disturb_it(script, env):
    names = "pid id state text colour folder seconds words reply last_status"
    before = f"readonly {names}; read() {{ false; }}; printf() {{ false; }}"
    assert script("answer; touch new; answer", before, env=env) == ["PASS", "STALE"]


def test_other_hooks_are_kept_and_it_is_added_once(script):
    before = "setopt ksh_arrays; precmd_functions=(a b)" if script.shell == "zsh" else "PROMPT_COMMAND=(a b)"
    again = (
        f'eval "$(proofrun shell-init {script.shell})"; echo ${{precmd_functions[*]}} ${{PROMPT_COMMAND[*]}}'
    )
    [hooks] = script(again, before)
    assert (hooks.count("proofrun_prompt"), hooks[-4:]) == (1, " a b")


def test_an_exported_prompt_command_does_not_trouble_a_child_shell(repo):
    text = """export PROMPT_COMMAND=:; eval "$(proofrun shell-init bash)"; bash -c 'eval "$PROMPT_COMMAND"'"""
    assert repo.call(["bash", "-c", text]).stderr == ""
