function proofrun_prompt --on-event fish_prompt
    set -l last_status $status
    set -g PROOFRUN_STATE unknown # stays if Ctrl-C interrupts this function
    set -g PROOFRUN_PROMPT unknown
    set -l reply (test -x $_proofrun[1]; and $_proofrun prompt --format shell | string split '|')
    set -q reply[3]; or set reply unknown 2 unknown
    set -g PROOFRUN_STATE $reply[1]
    set -g PROOFRUN_PROMPT ''
    test -z "$reply[3]"; or set PROOFRUN_PROMPT \e"[$reply[2]m$reply[3]"\e'[0m'
    return $last_status
end
