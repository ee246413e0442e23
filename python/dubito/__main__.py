"""The `dubito` command."""

import os
import signal
import sys

from dubito import _core


def main() -> int:
    # Python ignores SIGPIPE, but the program ends quietly when its reader does.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _core.run_program([os.fsencode(word) for word in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
