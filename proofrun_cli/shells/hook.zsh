_proofrun_open=$'%{\033[' _proofrun_close='%}'
_proofrun_no_fifo=
zmodload -F zsh/system p:sysparams b:sysopen 2>/dev/null && zmodload zsh/zselect 2>/dev/null || _proofrun_no_fifo=1
() {
  emulate -L zsh
  typeset -ga precmd_functions preexec_functions
  precmd_functions=(proofrun_prompt ${precmd_functions:#proofrun_prompt})
  preexec_functions=(_proofrun_stop_waiting ${preexec_functions:#_proofrun_stop_waiting})
}

_proofrun_has_unread_question() { \zselect -t 0 -a _pr_words -r 8; }

# While the user types, the line editor watches one descriptor for the answer to the latest question.
_proofrun_late_fd=${_proofrun_late_fd-} _proofrun_late_id=${_proofrun_late_id-}

_proofrun_can_redraw() { [[ -o interactive && -o zle ]] && ((ZSH_SUBSHELL == 0)); }

_proofrun_await_fifo() {
  _proofrun_can_redraw && \sysopen -rw -o cloexec -u _proofrun_late_fd $_proofrun_fifo$_pr_pid.answer || \return 0
  _proofrun_late_id=$_pr_id
  \zle -F $_proofrun_late_fd _proofrun_take_late_answer
}

_proofrun_await_process() {
  _proofrun_can_redraw || \return 0
  _proofrun_late_id=process
  \exec {_proofrun_late_fd}< <(
    \exec </dev/null 2>/dev/null
    \builtin print -r -- "process|$("${_proofrun[@]}" prompt --format shell --wait)"
  )
  \zle -F $_proofrun_late_fd _proofrun_take_late_answer
}

_proofrun_stop_waiting() {
  [[ -n $_proofrun_late_fd ]] || \return 0
  \zle -F $_proofrun_late_fd 2>/dev/null
  \exec {_proofrun_late_fd}<&-
  _proofrun_late_fd=''
}

_proofrun_take_late_answer() {
  \emulate -L zsh
  \local _pr_reply_id _pr_state _pr_colour _pr_text
  if IFS='|' \builtin read -r -t 0 -u $1 _pr_reply_id _pr_state _pr_colour _pr_text; then
    [[ $_pr_reply_id == "$_proofrun_late_id" && $_pr_state != wait ]] || \return 0
  fi
  _proofrun_stop_waiting
  [[ -n $_pr_colour ]] || \return 0
  PROOFRUN_STATE=$_pr_state
  _proofrun_set_segment
  \zle .reset-prompt
}
