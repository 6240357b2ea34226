_proofrun_open=$'\001\033[' _proofrun_close=$'\002'
_proofrun_no_fifo=
((BASH_VERSINFO[0] >= 4)) || _proofrun_no_fifo=1 # in bash 3, `read` cannot wait less than a second
if [[ ${PROMPT_COMMAND[*]-} != *proofrun_prompt* ]]; then
  # A child shell may inherit this without the function. `&&` keeps $? from tripping `set -e` or an ERR trap.
  PROMPT_COMMAND='${_proofrun_fifo:+proofrun_prompt} && :'${PROMPT_COMMAND:+$'\n'$PROMPT_COMMAND}
fi

_proofrun_has_unread_question() { \builtin read -t 0 -u 8; }

# Readline cannot redraw a prompt from outside, so a late answer is dropped.
_proofrun_can_redraw() { \return 1; }
_proofrun_await_fifo() { \builtin :; }
_proofrun_await_process() { \builtin :; }
_proofrun_stop_waiting() { \builtin :; }
