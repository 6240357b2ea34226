from proofrun_cli.launcher import main

main()
