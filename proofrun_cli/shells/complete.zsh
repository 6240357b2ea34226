_proofrun_complete() {
  local -a found
  found=(${(f)"$("${_proofrun[@]}" shell-complete -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a found || _files
}
if (( ${+functions[compdef]} )); then compdef _proofrun_complete proofrun; fi
