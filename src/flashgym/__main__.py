from flashgym.cli import main

main()
