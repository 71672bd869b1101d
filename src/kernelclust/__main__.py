"""`python -m kernelclust`."""

import sys

from kernelclust.cli import main

if __name__ == "__main__":
    sys.exit(main())
