#!/usr/bin/env python3
"""Make an INT8 model from your own footage. The same as `edgetrack calibrate`; see README.md in this folder."""

import sys

from edgetrack.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "calibrate")
    main()
