# Shared by bash and zsh. A prompt starts no process and holds no descriptor: it writes its question to a
# FIFO that the daemon reads, and waits a moment on another.

proofrun_prompt() {
  local last_status=$?
  [[ -z ${ZSH_VERSION-} ]] || emulate -L zsh
  local colour=2 text=unknown
  PROOFRUN_STATE=unknown
  if ! _proofrun_in_project; then
    PROOFRUN_STATE='' text=''
  elif [[ -n $_proofrun_no_fifo || ${PROOFRUN_NO_DAEMON:-0} != 0 ]]; then
    IFS='|' read -r PROOFRUN_STATE colour text <<<"$("${_proofrun[@]}" prompt --format shell)" || :
  elif ! [[ -p $_proofrun_fifo$$.ask && -p $_proofrun_fifo$$.answer ]] ||
    ! _proofrun_ask 8<>"$_proofrun_fifo$$.ask" 9<>"$_proofrun_fifo$$.answer"; then
    _proofrun_recover
  fi
  PROOFRUN_PROMPT=${text:+$_proofrun_open${colour}m$_proofrun_close$text${_proofrun_open}0m$_proofrun_close}
  return "$last_status"
}

# Goes up by `..`, so that a symlink in $PWD cannot mislead it.
_proofrun_in_project() {
  local folder=.
  until [[ -e $folder/.proofrun.yml ]]; do
    if [[ -e $folder/.git ]]; then
      [[ -f $folder/.git || -e $folder/.git/proofrun || -e $folder/.proofrun ]]
      return
    fi
    [[ -d $folder/.. && ! $folder -ef $folder/.. ]] || return 1
    folder=$folder/..
  done
}

_proofrun_ask() {
  local id="#$((++_proofrun_asked)).$RANDOM" seconds=0.04 reply_id state tint words
  printf '%s %s\0' "$id" "$PWD" >&8
  while IFS='|' read -r -t "$seconds" -u 9 reply_id state tint words; do
    [[ $reply_id == "$id" ]] || continue # late, for an earlier prompt
    if [[ $state != wait ]]; then
      PROOFRUN_STATE=$state colour=$tint text=$words
      return 0
    fi
    seconds=$tint
  done
  # Take the question back, or a frozen daemon's FIFO would fill up and block us.
  read -r -t 0.001 -d '' -u 8 words || :
  return 1
}

# The subshell keeps the job out of this shell's notices and its `wait`.
_proofrun_recover() {
  ((SECONDS - _proofrun_recovered >= 2 || SECONDS < _proofrun_recovered)) || return 0
  _proofrun_recovered=$SECONDS
  ("${_proofrun[@]}" shell-attach "$_proofrun_fifo" $$ start </dev/null >/dev/null 2>&1 &)
}

_proofrun_asked=0 _proofrun_recovered=-2
"${_proofrun[@]}" shell-attach "$_proofrun_fifo" $$ </dev/null || :
