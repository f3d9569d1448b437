"""The child's side: run each call that comes, and send back its answer or its error."""

import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from vimstab.errors import InputError
from vimstab.service.isolation import intake
from vimstab.service.parent import leave_with_parent


def main(pipe: Connection) -> None:
    threading.Thread(target=leave_with_parent, daemon=True).start()
    # If Linux runs out of memory, it is to end this process and no other.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    with suppress(OSError):
        intake.warm_up()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_outcome(pipe.recv()))


def _outcome(call: Callable[[], Any]) -> tuple[Any, Exception | None]:
    try:
        return call(), None
    except (InputError, OSError, MemoryError) as error:
        return None, error
    except Exception:
        # As text: a traceback does not pickle, and not every error does.
        return None, RuntimeError(traceback.format_exc())


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
