"""The `behaviorc` command."""

import signal
import sys

from . import _native


def main() -> None:
    """Runs the command line of this process."""
    # Python's own handler would only note Ctrl-C, until the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.command(sys.argv))


if __name__ == "__main__":
    main()
