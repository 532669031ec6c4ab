#!/usr/bin/env python3
"""Build this device's engine. The same as `edgetrack build`; see README.md in this folder."""

import sys

from edgetrack.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "build")
    main()
