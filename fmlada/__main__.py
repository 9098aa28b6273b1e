from fmlada.cli import main

main()
