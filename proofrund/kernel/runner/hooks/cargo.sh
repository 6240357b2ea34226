#!/bin/sh
# Wraps cargo to drop -q from `cargo test`, which would print a dot in place of each name.
# It also adds the filters that select tests, if there are any.
PATH=$(printf '%s\n' "$PATH" | tr : '\n' | grep -vxF "${0%/*}" | paste -sd: -)
filters=$PROOFRUN_CARGO_FILTERS
unset PROOFRUN_CARGO_FILTERS
case " $* " in
" test "* | " t "* | " -q test "* | " --quiet test "* | " +"*" test "*)
  for word; do
    shift
    case $word in -q | --quiet) ;; *) set -- "$@" "$word" ;; esac
  done
  ;;
" nextest run "* | " +"*" nextest run "*) ;;
*) filters= ;;
esac
if [ -n "$filters" ]; then
  case " $* " in *" -- "*) ;; *) set -- "$@" -- ;; esac
  case " $* " in *" --exact "*) filters=${filters#--exact } ;; esac
  set -f
  set -- "$@" $filters
fi
exec cargo "$@"
