_proofrun_open=$'%{\033[' _proofrun_close='%}'
_proofrun_no_fifo=
zmodload -F zsh/system p:sysparams 2>/dev/null && zmodload zsh/zselect 2>/dev/null || _proofrun_no_fifo=1
() {
  emulate -L zsh
  typeset -ga precmd_functions
  precmd_functions=(proofrun_prompt ${precmd_functions:#proofrun_prompt})
}

_proofrun_has_unread_question() { \zselect -t 0 -a _pr_words -r 8; }
