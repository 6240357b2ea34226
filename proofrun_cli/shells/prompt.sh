# Shared by bash and zsh. A prompt starts no process and holds no descriptor: it writes its question to a
# FIFO that the daemon reads, and waits a moment on another. Backslashes keep a user's aliases out.
#
# `read -t` can block for ever if another reader takes the bytes that it saw. So each FIFO has one reader:
# a question is never taken back, and a subshell does not use its parent's pair.

proofrun_prompt() {
  \local last_status="$?"
  [[ -z ${ZSH_VERSION-} ]] || \emulate -L zsh
  \local colour=2 text=unknown pid="${BASHPID:-${sysparams[pid]-}}"
  PROOFRUN_STATE=unknown PROOFRUN_PROMPT=unknown # what Ctrl-C leaves
  if ! [[ ${PWD-} == "$_proofrun_folder" && -e $_proofrun_marker ]] && ! _proofrun_in_project; then
    PROOFRUN_STATE='' text=''
  elif [[ -n $_proofrun_no_fifo || ${PROOFRUN_NO_DAEMON:-0} != 0 || ! ${PWD-} -ef . ]]; then
    _proofrun_ask_by_process # after a move, $PWD may name another project
  elif [[ -p $_proofrun_fifo$pid.ask && -p $_proofrun_fifo$pid.answer ]]; then
    _proofrun_ask 8<>"$_proofrun_fifo$pid.ask" 9<>"$_proofrun_fifo$pid.answer" || _proofrun_recover
  else
    _proofrun_ask_by_process
    [[ $_proofrun_caller != "$pid" ]] || _proofrun_recover # most subshells ask only once
    _proofrun_caller=$pid
  fi
  PROOFRUN_PROMPT=${text:+$_proofrun_open${colour}m$_proofrun_close$text${_proofrun_open}0m$_proofrun_close}
  \return "$last_status"
}

# Goes up by `..`, so that a symlink in $PWD cannot mislead it.
_proofrun_in_project() {
  \local folder=.
  until [[ -e $folder/.proofrun.yml ]]; do
    if [[ -e $folder/.git ]]; then
      [[ -f $folder/.git || -e $folder/.git/proofrun || -e $folder/.proofrun ]]
      \return
    fi
    [[ -d $folder/.. && ! $folder -ef $folder/.. ]] || \return 1
    folder=$folder/..
  done
  _proofrun_folder=${PWD-} _proofrun_marker=$folder/.proofrun.yml
}

_proofrun_ask() {
  \local id="#$((++_proofrun_asked))" seconds=0.04 reply_id state tint words
  ! _proofrun_has_unread_question || \return 1 # or a frozen daemon's FIFO would fill up and block us
  \printf '%s %s\0' "$id" "$PWD" >&8
  while IFS='|' \read -r -t "$seconds" -u 9 reply_id state tint words; do
    [[ $reply_id == "$id" ]] || \continue # late, for an earlier prompt
    if [[ $state != wait ]]; then
      PROOFRUN_STATE=$state colour=$tint text=$words
      \return 0
    fi
    seconds=$tint
  done
  \return 1
}

_proofrun_ask_by_process() {
  \local reply
  reply=$("${_proofrun[@]}" prompt --format shell </dev/null 2>/dev/null) || \return 0
  [[ $reply != *'|'*'|'* ]] || IFS='|' \read -r PROOFRUN_STATE colour text <<<"$reply"
}

# The subshell keeps the job out of this shell's notices and its `wait`.
_proofrun_recover() {
  ((SECONDS - _proofrun_recovered >= 2 || SECONDS < _proofrun_recovered)) || \return 0
  _proofrun_recovered=$SECONDS
  ("${_proofrun[@]}" shell-attach "$_proofrun_fifo" "$pid" start </dev/null >/dev/null 2>&1 &)
}

# `exec` keeps the FIFOs, and any late reply in them, so the numbering must not start over.
_proofrun_asked=${_proofrun_asked:-$RANDOM}
_proofrun_recovered=-2 _proofrun_caller=$$ _proofrun_folder='' _proofrun_marker=''
if [[ -z $_proofrun_no_fifo ]]; then
  _PROOFRUN_SHELL_FLAGS=$- "${_proofrun[@]}" shell-attach "$_proofrun_fifo" "${BASHPID:-${sysparams[pid]}}" </dev/null || :
fi
