from epip.cli import main

main()
