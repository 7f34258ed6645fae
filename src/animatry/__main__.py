from animatry.cli import main

main()
