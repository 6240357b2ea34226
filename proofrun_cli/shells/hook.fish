function proofrun_prompt --on-event fish_prompt
    set -l last_status $status
    _proofrun_stop_waiting
    set -g PROOFRUN_STATE unknown # stays if Ctrl-C interrupts this function
    set -g PROOFRUN_PROMPT unknown
    set -l question prompt --format shell
    if status is-interactive; and contains -- "$PROOFRUN_PROMPT_WAIT" '' 0
        set question shell-ask $_proofrun_fifo $fish_pid
    end
    set -l reply (test -x $_proofrun[1]; and $_proofrun $question | string split '|')
    _proofrun_set_segment $reply
    if test "$reply" = later
        set -g _proofrun_is_waiting
        _proofrun_take_late_answer # its signal may have come already
    end
    return $last_status
end

function _proofrun_set_segment
    set -q argv[3]; or set argv unknown 2 unknown
    set -g PROOFRUN_STATE $argv[1]
    set -g PROOFRUN_PROMPT ''
    test -z "$argv[3]"; or set PROOFRUN_PROMPT \e"[$argv[2]m$argv[3]"\e'[0m'
end

# Each late answer gets a new file of this name, so an earlier question's answer is never in it.
function _proofrun_take_late_answer --on-signal URG
    set -q _proofrun_is_waiting; and test -s $_proofrun_fifo$fish_pid.late; or return 0
    _proofrun_stop_waiting
    read -l line <$_proofrun_fifo$fish_pid.late
    _proofrun_set_segment (string split -- '|' $line)
    commandline -f repaint
end

function _proofrun_stop_waiting --on-event fish_preexec
    set -eg _proofrun_is_waiting
end

function _proofrun_remove_late_answer --on-event fish_exit
    not test -e $_proofrun_fifo$fish_pid.late; or command rm -f $_proofrun_fifo$fish_pid.late
end
