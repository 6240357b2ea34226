# Sets the prompt's status in bash and zsh. A prompt starts no process and passes on no descriptor: it writes
# its question to a FIFO that the daemon reads, and waits briefly for the answer on another. hook.zsh takes an
# answer that comes later.
#
# Backslashes bypass the user's aliases, and `builtin` bypasses their functions. Locals start with `_pr_`
# because a local cannot shadow a read-only global.
#
# `read -t` can block for ever if another reader takes the bytes that it saw. So each FIFO has one reader:
# a question is never taken back, and a subshell does not use its parent's pair.

proofrun_prompt() {
  \local _pr_last_status="$?"
  [[ -z ${ZSH_VERSION-} ]] || \emulate -L zsh
  \local _pr_colour=2 _pr_text=unknown _pr_pid="${BASHPID:-${sysparams[pid]-}}" _pr_is_typing=''
  [[ $- != *i* || ${PROOFRUN_PROMPT_WAIT:-0} != 0 ]] || _pr_is_typing=1
  _proofrun_stop_waiting
  PROOFRUN_STATE=unknown PROOFRUN_PROMPT=unknown # stays if Ctrl-C interrupts this function
  if ! [[ ${PWD-} == "$_proofrun_folder" && -e $_proofrun_marker ]] && ! _proofrun_in_project; then
    PROOFRUN_STATE='' _pr_text=''
  elif [[ -n $_pr_is_typing && ${PROOFRUN_NO_DAEMON:-0} != 0 ]] && _proofrun_can_redraw; then
    _proofrun_await_process # without a daemon, no answer comes in time
  elif [[ -n $_proofrun_no_fifo || ${PROOFRUN_NO_DAEMON:-0} != 0 || ! ${PWD-} -ef . ]]; then
    _proofrun_ask_by_process # after a move, $PWD may name another project
  elif [[ -p $_proofrun_fifo$_pr_pid.ask && -p $_proofrun_fifo$_pr_pid.answer ]]; then
    _proofrun_ask 8<>"$_proofrun_fifo$_pr_pid.ask" 9<>"$_proofrun_fifo$_pr_pid.answer" || _proofrun_recover
  else
    _proofrun_ask_unattached
  fi
  _proofrun_set_segment
  \return "$_pr_last_status"
}

_proofrun_set_segment() {
  PROOFRUN_PROMPT=${_pr_text:+$_proofrun_open${_pr_colour}m$_proofrun_close$_pr_text${_proofrun_open}0m$_proofrun_close}
}

# Succeeds inside a project. It goes up by `..`, so that a symlink in $PWD cannot mislead it.
_proofrun_in_project() {
  \local _pr_folder=.
  until [[ -e $_pr_folder/.proofrun.yml ]]; do
    if [[ -e $_pr_folder/.git ]]; then
      [[ -f $_pr_folder/.git || -e $_pr_folder/.git/proofrun || -e $_pr_folder/.proofrun ]]
      \return
    fi
    [[ -d $_pr_folder/.. && ! $_pr_folder -ef $_pr_folder/.. ]] || \return 1
    _pr_folder=$_pr_folder/..
  done
  _proofrun_folder=${PWD-} _proofrun_marker=$_pr_folder/.proofrun.yml
}

# Fails if the daemon has not taken the question. An ID that starts with `#` lets it ask for more time.
_proofrun_ask() {
  \local _pr_id="#$((++_proofrun_asked))" _pr_seconds=0.04 _pr_reply_id _pr_state _pr_tint _pr_words
  [[ -z $_pr_is_typing ]] || _pr_id=!$_proofrun_asked
  # Questions queue up during a sweep. The limit keeps a frozen daemon's FIFO from blocking the shell.
  _proofrun_has_unread_question || _proofrun_unread=0
  ((_proofrun_unread < 1000)) || \return 1
  _proofrun_unread=$((_proofrun_unread + ${#_pr_id} + ${#PWD} + 2))
  \builtin printf '%s %s\0' "$_pr_id" "$PWD" >&8
  while IFS='|' \builtin read -r -t "$_pr_seconds" -u 9 _pr_reply_id _pr_state _pr_tint _pr_words; do
    [[ $_pr_reply_id == "$_pr_id" ]] || \continue # a late answer to an earlier prompt
    if [[ $_pr_state != wait ]]; then
      PROOFRUN_STATE=$_pr_state _pr_colour=$_pr_tint _pr_text=$_pr_words
      \return 0
    fi
    _pr_seconds=$_pr_tint
  done
  _proofrun_await_fifo
  ! _proofrun_has_unread_question
}

_proofrun_ask_by_process() {
  \local _pr_reply _pr_patience=--wait
  [[ -z $_pr_is_typing ]] || _pr_patience=--no-wait
  _pr_reply=$("${_proofrun[@]}" prompt --format shell "$_pr_patience" </dev/null 2>/dev/null) || \return 0
  [[ $_pr_reply != *'|'*'|'* ]] || IFS='|' \builtin read -r PROOFRUN_STATE _pr_colour _pr_text <<<"$_pr_reply"
  [[ $PROOFRUN_STATE != unknown ]] || _proofrun_await_process
}

_proofrun_ask_unattached() {
  _proofrun_ask_by_process
  [[ $_proofrun_caller != "$_pr_pid" ]] || _proofrun_recover # most subshells ask only once
  _proofrun_caller=$_pr_pid
}

# Reattaches to the daemon in the background, at most every 2 seconds. The subshell hides the job from this
# shell's job notices and from `wait`.
_proofrun_recover() {
  ((SECONDS - _proofrun_recovered >= 2 || SECONDS < _proofrun_recovered)) || \return 0
  _proofrun_recovered=$SECONDS
  ("${_proofrun[@]}" shell-attach "$_proofrun_fifo" "$_pr_pid" start </dev/null >/dev/null 2>&1 &)
}

# `exec` keeps the FIFOs, and any late reply in them, so the numbering must not start over.
_proofrun_asked=${_proofrun_asked:-$RANDOM}
_proofrun_unread=0 _proofrun_recovered=-2 _proofrun_caller=$$ _proofrun_folder='' _proofrun_marker=''
if [[ -z $_proofrun_no_fifo ]]; then
  _PROOFRUN_SHELL_FLAGS=$- "${_proofrun[@]}" shell-attach "$_proofrun_fifo" "${BASHPID:-${sysparams[pid]}}" </dev/null || :
fi
