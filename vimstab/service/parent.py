"""For a process that must not outlive the one that started it."""

import os
import sys


def leave_with_parent() -> None:
    """Blocks. The parent holds the other end of standard input for as long as it lives."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
