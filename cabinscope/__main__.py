from cabinscope.cli import main

main()
