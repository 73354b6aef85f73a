from codecurve.cli import main

main()
