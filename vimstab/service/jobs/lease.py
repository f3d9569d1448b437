"""Keeps a worker's claim alive while it works."""

import os
import threading
import time

import structlog

from vimstab.service.context import Service
from vimstab.service.jobs import units
from vimstab.service.jobs.units import Claim, LeaseLostError
from vimstab.service.storage.database import OUTAGES

# Trees and summaries soon notice a lost lease. Under work that does not, such as one huge tree,
# the process leaves after this long, and its pool starts another.
_SECONDS_TO_LET_GO = 3

log = structlog.get_logger(__name__)


class Lease:
    """Renews a claim from another thread, which is also how a cancellation is noticed."""

    def __init__(self, service: Service, claim: Claim) -> None:
        self.claim = claim
        self.over = threading.Event()
        self._lost = False
        self.start_turn()
        threading.Thread(target=self._renew, args=(service,), name="lease", daemon=True).start()

    def start_turn(self) -> None:
        #: Whether the process is at another study's work, which must not be lost for this one's.
        self.paused = False
        self._started = time.perf_counter(), time.process_time()

    def times(self) -> tuple[float, float]:
        """Seconds of this turn so far, by the clock and of CPU."""
        return time.perf_counter() - self._started[0], time.process_time() - self._started[1]

    def check(self, _trees: int = 0) -> None:
        if self._lost:
            raise LeaseLostError

    def _renew(self, service: Service) -> None:
        seconds = service.settings.lease_seconds
        while not self._lost and not self.over.wait(min(1, seconds / 4)):
            try:
                units.renew(service.database, self.claim, seconds)
            except LeaseLostError:
                self._lost = True
            except OUTAGES as error:
                log.warning("lease not renewed", study_id=self.claim.study.id, error=str(error))
        while not self.over.wait(_SECONDS_TO_LET_GO):
            if not self.paused:
                log.warning("leaving to drop work that is not wanted", study_id=self.claim.study.id)
                os._exit(0)
