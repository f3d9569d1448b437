"""One worker process: a Celery worker that runs one unit at a time. `pool` starts it."""

import signal
import sys
import threading
import warnings
from functools import partial
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning

from vimstab.service.context import Service
from vimstab.service.jobs import sweep
from vimstab.service.jobs.execution import Executor
from vimstab.service.jobs.queue import WORK_TASK, create_celery
from vimstab.service.jobs.warm_up import warm_up
from vimstab.service.logs import configure_logs
from vimstab.service.parent import leave_with_parent
from vimstab.service.settings import Settings


def main(name: str) -> None:
    threading.Thread(target=leave_with_parent, daemon=True).start()
    settings = Settings()
    configure_logs(settings)
    warm_up()
    service = Service(settings)
    executor = Executor(service, name)
    app = create_celery(settings)

    @app.task(name=WORK_TASK)
    def work() -> None:
        executor.work()

    @signals.setup_logging.connect(weak=False)
    def keep_our_logging(**_: Any) -> None:
        """Celery leaves logging alone if this signal has a receiver."""

    @signals.worker_ready.connect(weak=False)
    def end_abruptly(**_: Any) -> None:
        """Nothing in a worker needs a gentle end, and the pool frees the unit that it held."""
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    # These start whether or not the broker answers, since the work is in SQL.
    alive = partial(sweep.report_alive, service.database, name, settings.lease_seconds)
    forever = threading.Event()
    sweep.repeat(alive, settings.lease_seconds / 4, forever)
    sweep.repeat(partial(sweep.sweep, service), settings.sweep_seconds, forever)
    sweep.repeat(executor.work, settings.sweep_seconds, forever)

    # Celery's warning about root is about pickled messages, which this worker does not accept.
    warnings.simplefilter("ignore", SecurityWarning)
    # The solo pool asks for a message only when it is idle, and shares no lock with another
    # process that a kill -9 could leave held.
    app.Worker(hostname=name, pool_cls="solo", concurrency=1, quiet=True).start()


if __name__ == "__main__":
    main(sys.argv[1])
