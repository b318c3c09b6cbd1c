#!/usr/bin/env python3
from forge.cli import main

if __name__ == "__main__":
    main()
