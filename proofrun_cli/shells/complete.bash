# Splits the line itself, because COMP_WORDS also breaks at the `:` of test:unit. Readline replaces only
# the text after the colon, which is $2.
_proofrun_complete() {
  \local _pr_word _pr_words _pr_typed _pr_settled
  IFS=$' \t' \builtin read -a _pr_words <<<"${COMP_LINE:0:COMP_POINT}." # the dot keeps an empty last word
  _pr_typed=${_pr_words[${#_pr_words[@]} - 1]%.}
  _pr_settled=${_pr_typed%"${2//\\/}"}
  COMPREPLY=()
  while IFS= \builtin read -r _pr_word; do
    \builtin printf -v _pr_word %q "${_pr_word#"$_pr_settled"}"
    COMPREPLY+=("$_pr_word")
  done < <("${_proofrun[@]}" shell-complete -- "${_pr_words[@]:1:${#_pr_words[@]}-2}" "$_pr_typed" 2>/dev/null)
}
\complete -o default -F _proofrun_complete proofrun
