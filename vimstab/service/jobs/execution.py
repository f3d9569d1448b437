"""What a worker process does: take units, grow them, and end rounds."""

import json
import os
import threading
import time
from functools import lru_cache
from typing import NamedTuple

import structlog
from sqlalchemy import update

from vimstab.datasets.dataset import Dataset
from vimstab.errors import InputError
from vimstab.service.context import Service
from vimstab.service.jobs import completion, units
from vimstab.service.jobs.units import Claim, LeaseLostError
from vimstab.service.storage import results, sums
from vimstab.service.storage.database import OUTAGES
from vimstab.service.storage.tables import studies
from vimstab.studies.kinds import parse_spec
from vimstab.studies.pieces import Grower, read_off, total_up
from vimstab.studies.plan import Plan, Round
from vimstab.studies.result import Summary
from vimstab.studies.spec import StudySpec

# Trees stop within a tenth of a second. A summary cannot be interrupted, so after this long the
# process leaves, and its pool starts another.
_SECONDS_TO_LET_GO = 3

log = structlog.get_logger(__name__)


class _Round(NamedTuple):
    dataset: Dataset
    spec: StudySpec
    plan: Plan
    grower: Grower


class _Lease:
    """Renews a claim from another thread, which is also how a cancellation is noticed."""

    def __init__(self, service: Service, claim: Claim) -> None:
        self.claim = claim
        self.lost = False
        self.over = threading.Event()
        self._started = time.perf_counter(), time.process_time()
        threading.Thread(target=self._renew, args=(service,), name="lease", daemon=True).start()

    def times(self) -> tuple[float, float]:
        return time.perf_counter() - self._started[0], time.process_time() - self._started[1]

    def _renew(self, service: Service) -> None:
        seconds = service.settings.lease_seconds
        while not self.lost and not self.over.wait(min(1, seconds / 4)):
            try:
                units.renew(service.database, self.claim, seconds)
            except LeaseLostError:
                self.lost = True
            except OUTAGES as error:
                log.warning("lease not renewed", study_id=self.claim.study.id, error=str(error))
        if not self.over.wait(_SECONDS_TO_LET_GO):
            log.warning("leaving to drop work that is not wanted", study_id=self.claim.study.id)
            os._exit(0)


class Executor:
    def __init__(self, service: Service, name: str) -> None:
        self._service = service
        self._database = service.database
        self._name = name
        self._round = lru_cache(4)(self._plan_round)

    def work(self) -> None:
        """Take units until none is left. In an outage, leave the rest to leases and sweeps."""
        lease_seconds = self._service.settings.lease_seconds
        try:
            while claim := units.claim(self._database, self._name, lease_seconds):
                with structlog.contextvars.bound_contextvars(
                    study_id=claim.study.id,
                    request_id=claim.study.request_id,
                    unit=claim.unit.number,
                ):
                    self.execute(claim)
        except OUTAGES as error:
            log.warning("database unavailable", error=str(error))
        finally:
            self._round.cache_clear()

    def execute(self, claim: Claim) -> None:
        lease = _Lease(self._service, claim)
        try:
            try:
                self._attempt(lease)
            except InputError as error:
                with units.holding(self._database, claim, lease=None) as connection:
                    completion.end(connection, claim.study.id, "failed", str(error))
        except LeaseLostError:
            log.info("unit dropped: its study has ended or its lease has lapsed")
        except OUTAGES:
            raise
        except Exception as error:
            log.exception("unit crashed")
            reason = f"{type(error).__name__}: {error}"[:500]
            completion.record_crash(self._database, reason, *claim.still_held)
        finally:
            lease.over.set()

    def _attempt(self, lease: _Lease) -> None:
        study = lease.claim.study
        this_round = self._round(study.dataset_id, json.dumps([study.spec, study.round_state]))
        if lease.claim.unit.pieces:
            self._grow(this_round, lease)
        else:
            self._end_round(this_round, lease)
        log.debug("unit done", seconds=round(lease.times()[0], 3))

    def _plan_round(self, dataset_id: str, spec_and_state: str) -> _Round:
        fields, state = json.loads(spec_and_state)
        dataset, spec = self._service.cache.load(dataset_id), parse_spec(fields)
        plan = Plan(spec.plan(dataset, state))
        return _Round(dataset, spec, plan, Grower(plan))

    def _grow(self, this_round: _Round, lease: _Lease) -> None:
        def carry_on(_: int) -> None:
            if lease.lost:
                raise LeaseLostError

        claim = lease.claim
        parts = [
            sums.pack(this_round.plan, piece, this_round.grower(piece, carry_on))
            for piece in claim.pieces
        ]
        with units.completing(self._database, claim, *lease.times()) as connection:
            sums.add(connection, claim.study.id, parts)
            units.count_grown(connection, claim, lease.times()[0])

    def _end_round(self, this_round: _Round, lease: _Lease) -> None:
        dataset, spec, plan, _ = this_round
        claim, study = lease.claim, lease.claim.study
        totals = total_up(plan, sums.stretches(self._database, study.id))
        following = spec.end_round(dataset, read_off(plan, Round(study.round_state), totals))
        if isinstance(following, Summary):
            packed = results.pack(following)
            with units.completing(self._database, claim, *lease.times()) as connection:
                results.store(connection, study.id, packed)
                sums.trim(connection, study.id, plan, packed.kept)
                completion.end(connection, study.id, "succeeded", digest=packed.digest)
            return
        workers = units.live_workers(self._database)
        next_plan = Plan(spec.plan(dataset, following.state))
        rows = units.cut(dataset, next_plan, plan, self._service.settings.unit_seconds, workers)
        with units.completing(self._database, claim, *lease.times()) as connection:
            this_study = studies.c.id == study.id
            connection.execute(
                update(studies).where(this_study).values(round_state=following.state)
            )
            units.add(connection, study.id, rows)
        self._service.bell.ring(min(len(rows), workers) - 1)
