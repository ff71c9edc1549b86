from costmodel._cli.main import main

main()
