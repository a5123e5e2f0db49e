"""``python -m comove`` is the ``comove`` command."""

import sys

from comove.cli import main

if __name__ == "__main__":
    sys.exit(main())
