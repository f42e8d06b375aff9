from cognix._cli import main

main()
