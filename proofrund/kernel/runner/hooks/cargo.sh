#!/bin/sh
# Wraps cargo to drop -q from `cargo test`, which would print a dot in place of each name.
PATH=$(printf '%s\n' "$PATH" | tr : '\n' | grep -vxF "${0%/*}" | paste -sd: -)
case " $* " in
" test "* | " t "* | " -q test "* | " --quiet test "* | " +"*" test "*)
  for word; do
    shift
    case $word in -q | --quiet) ;; *) set -- "$@" "$word" ;; esac
  done
  ;;
esac
exec cargo "$@"
