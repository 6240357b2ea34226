complete -c proofrun -e
complete -c proofrun -f -a '($_proofrun shell-complete -- (commandline -opc)[2..] (commandline -ct | string unescape) 2>/dev/null)'
complete -c proofrun -F -n 'contains -- -- (commandline -opc)'
