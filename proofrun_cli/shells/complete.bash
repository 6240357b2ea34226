# The line is split anew, since COMP_WORDS also breaks at the `:` of test:unit. Readline replaces only
# what follows that, which is $2.
_proofrun_complete() {
  \local word words typed settled
  IFS=$' \t' \read -a words <<<"${COMP_LINE:0:COMP_POINT}." # the dot keeps an empty last word
  typed=${words[${#words[@]} - 1]%.}
  settled=${typed%"${2//\\/}"}
  COMPREPLY=()
  while IFS= \read -r word; do
    \printf -v word %q "${word#"$settled"}"
    COMPREPLY+=("$word")
  done < <("${_proofrun[@]}" shell-complete -- "${words[@]:1:${#words[@]}-2}" "$typed" 2>/dev/null)
}
\complete -o default -F _proofrun_complete proofrun
