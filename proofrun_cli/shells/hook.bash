_proofrun_open=$'\001\033[' _proofrun_close=$'\002'
_proofrun_no_fifo=
((BASH_VERSINFO[0] >= 4)) || _proofrun_no_fifo=1 # its `read` cannot wait less than a second
if [[ ${PROMPT_COMMAND[*]-} != *proofrun_prompt* ]]; then
  # A child shell may inherit this without the function. `&&` keeps $? from tripping `set -e` or an ERR trap.
  PROMPT_COMMAND='${_proofrun_fifo:+proofrun_prompt} && :'${PROMPT_COMMAND:+$'\n'$PROMPT_COMMAND}
fi

_proofrun_has_unread_question() { \read -t 0 -u 8; }

_proofrun_complete() {
  local word
  COMPREPLY=()
  while IFS= \read -r word; do
    \printf -v word %q "$word"
    COMPREPLY+=("$word")
  done < <("${_proofrun[@]}" shell-complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _proofrun_complete proofrun
