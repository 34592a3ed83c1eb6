#!/usr/bin/env python
from bridgebeats.management.cli import main

if __name__ == "__main__":
    main()
