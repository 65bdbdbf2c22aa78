from kindlab.cli.main import main

main()
