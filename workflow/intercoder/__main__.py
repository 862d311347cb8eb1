from intercoder.cli import main

main()
