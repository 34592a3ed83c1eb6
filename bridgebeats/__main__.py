from bridgebeats.management.cli import main

main()
