from s2sad.cli import main

main()
