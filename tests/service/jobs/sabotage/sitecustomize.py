"""Faults for worker processes that a test starts with this folder on PYTHONPATH."""

import os
import signal
import sys
import time

if "vimstab.worker" in sys.orig_argv:
    import vimstab.forest
    from vimstab.studies import pieces

    def grow(training, params, *rest):
        """A study picks its fault by its nodesize."""
        if params.nodesize == 11:
            os.kill(os.getpid(), signal.SIGKILL)
        if params.nodesize == 12:
            raise MemoryError("no room")
        if params.nodesize == 13:
            time.sleep(1000)
        return vimstab.forest.grow(training, params, *rest)

    pieces.grow = grow
    vimstab.forest.ENGINE_VERSION = os.environ.get("SABOTAGE_ENGINE", vimstab.forest.ENGINE_VERSION)
