"""What a worker process does: take units, grow them, and end rounds."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import NamedTuple

import structlog
from sqlalchemy import update

from vimstab.datasets.dataset import Dataset
from vimstab.errors import InputError, Notice
from vimstab.pauses import pausing
from vimstab.service import studies
from vimstab.service.context import Service
from vimstab.service.jobs import completion, rounds, units
from vimstab.service.jobs.lease import Lease
from vimstab.service.jobs.rounds import Work
from vimstab.service.jobs.units import Claim, LeaseLostError
from vimstab.service.storage import datasets, results, study_files, sums, tables
from vimstab.service.storage.database import OUTAGES
from vimstab.studies.cutting import Cutter
from vimstab.studies.kinds import parse_spec
from vimstab.studies.pieces import (
    Grower,
    Totals,
    kept_totals,
    new_spans,
    pieces_of,
    read_off,
    split_at,
    total_up,
)
from vimstab.studies.plan import Plan, Round
from vimstab.studies.result import Summary
from vimstab.studies.spec import StudySpec

# A unit that has run for this many times UNIT_SECONDS hands back the trees that it has left.
_OVERRUN = 1.5
# Beside paused work, a round's end gets this many, and then waits for a worker that has none.
_BESIDE_PAUSED = 3
# Longer than another worker takes to end a round, after which this one needs the data again.
_IDLE_SECONDS_KEPT = 10

log = structlog.get_logger(__name__)


class _Round(NamedTuple):
    data: Dataset
    spec: StudySpec
    plan: Plan
    grower: Grower
    cutter: Cutter


class _PutBackError(Exception):
    pass


class Executor:
    def __init__(self, service: Service, name: str) -> None:
        self._service = service
        self._settings = service.settings
        self._database = service.database
        self._name = name
        self._study = lru_cache(2)(self._load_study)
        self._round = lru_cache(2)(self._plan_round)
        #: The forests that one study keeps, lest each of its rounds unpack them again.
        self._kept: dict[str, Totals] = {}
        self._one_at_a_time = threading.Lock()
        self._last_busy = 0.0

    def work(self) -> None:
        """Take units until none is left. In an outage, leave the rest to leases and sweeps."""
        with self._one_at_a_time:
            try:
                while claim := self._claim():
                    self.execute(claim)
                    self._last_busy = time.monotonic()
            except OUTAGES as error:
                log.warning("database unavailable", error=str(error))
            if time.monotonic() - self._last_busy > _IDLE_SECONDS_KEPT:
                self._round.cache_clear()
                self._study.cache_clear()
                self._kept.clear()

    def _claim(self, paused: str | None = None) -> Claim | None:
        if not self._service.space.allows_work():
            return None
        return units.claim(self._database, self._name, self._settings, paused)

    def execute(self, claim: Claim, beside_paused: bool = False) -> None:
        with structlog.contextvars.bound_contextvars(
            study_id=claim.study.id, request_id=claim.study.request_id, unit=claim.unit.number
        ):
            self._execute(claim, self._put_back if beside_paused else self._give_way)

    def _execute(self, claim: Claim, on_pause: Callable[[Lease], None]) -> None:
        lease = Lease(self._service, claim)
        try:
            try:
                self._attempt(lease, partial(on_pause, lease))
            except InputError as error:
                with units.holding(self._database, claim, lease=None) as connection:
                    completion.end(connection, claim.study.id, "failed", str(error))
        except _PutBackError:
            log.info("unit put back for a worker with no paused work")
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

    def _attempt(self, lease: Lease, on_pause: Callable[[], None]) -> None:
        study = lease.claim.study
        if study.id not in self._kept:
            self._kept.clear()
        with pausing(on_pause):
            this_round = self._round(
                study.dataset_id, *map(json.dumps, (study.spec, study.round_state))
            )
            if not lease.claim.spans:
                self._end_round(this_round, lease)
        if lease.claim.spans:
            self._grow(this_round, lease)
        log.debug("unit done", seconds=round(lease.times()[0], 3))

    def _give_way(self, lease: Lease) -> None:
        """Work that cannot be handed on stays in memory while other studies have their turns."""
        lease.check()
        if lease.times()[0] < self._settings.unit_seconds:
            return
        lease.paused = True
        with suppress(*OUTAGES):
            units.end_turn(self._database, lease.claim, *lease.times())
            while claim := self._claim(lease.claim.study.id):
                self.execute(claim, beside_paused=True)
                lease.check()
        lease.start_turn()

    def _put_back(self, lease: Lease) -> None:
        lease.check()
        seconds, cpu_seconds = lease.times()
        if not lease.claim.spans and seconds > _BESIDE_PAUSED * self._settings.unit_seconds:
            waiting = {"state": "waiting", "lease": None, "cost": seconds}
            units.end_turn(self._database, lease.claim, seconds, cpu_seconds, **waiting)
            raise _PutBackError

    def _load_study(self, dataset_id: str, spec_json: str) -> tuple[Dataset, StudySpec]:
        spec = parse_spec(json.loads(spec_json))
        return self._service.cache.study_data(dataset_id, spec), spec

    def _plan_round(self, dataset_id: str, spec_json: str, state_json: str) -> _Round:
        data, spec = self._study(dataset_id, spec_json)
        plan = Plan(spec.plan(data, json.loads(state_json)))
        return _Round(data, spec, plan, Grower(plan), Cutter(data, plan))

    def _grow(self, this_round: _Round, lease: Lease) -> None:
        claim, plan, cutter = lease.claim, this_round.plan, this_round.cutter
        started = time.perf_counter()
        deadline = started + _OVERRUN * self._settings.unit_seconds
        parts, n_trees = [], 0
        for piece in pieces_of(plan, claim.spans):
            grown = this_round.grower(piece, lease.check, deadline)
            parts.append(sums.pack(plan, piece._replace(stop=piece.start + grown.n_trees), grown))
            n_trees += grown.n_trees
            if time.perf_counter() > deadline:
                break
        done, left = (Work.of(cutter, spans) for spans in split_at(claim.spans, n_trees))
        pace = (time.perf_counter() - started) / done.cost
        handed_back = rounds.cut(cutter, left.pieces, self._settings.unit_seconds, 1, pace)
        self._require_room(sum(len(part.data) for part in parts))
        seconds, cpu_seconds = lease.times()
        with units.completing(self._database, claim, seconds, cpu_seconds, done) as connection:
            sums.add(connection, claim.study.id, parts)
            rounds.count_grown(connection, claim.study.id, done, seconds, handed_back)
        if handed_back:
            self._service.waker.wake(min(len(handed_back), units.live_workers(self._database)) - 1)

    def _end_round(self, this_round: _Round, lease: Lease) -> None:
        study, plan = lease.claim.study, this_round.plan
        handed_on = Round(study.round_state, study_files.carried(self._database, study.id))
        kept = self._kept.pop(study.id, {})
        totals = total_up(plan, sums.stretches(self._database, study.id, kept), kept)
        following = this_round.spec.end_round(this_round.data, read_off(plan, handed_on, totals))
        if isinstance(following, Summary):
            self._finish(following, lease)
        else:
            self._begin_round(this_round, following, lease)
            self._kept = {study.id: kept_totals(plan, totals)}

    def _finish(self, summary: Summary, lease: Lease) -> None:
        study_id, lab = lease.claim.study.id, lease.claim.study.lab
        dataset = datasets.get(self._database, lab, str(lease.claim.study.dataset_id))
        packed = results.pack(summary, [Notice(**one) for one in dataset.description["warnings"]])
        self._require_room(packed.n_bytes)
        with units.completing(self._database, lease.claim, *lease.times()) as connection:
            results.store(connection, study_id, packed)
            completion.end(connection, study_id, "succeeded", digest=packed.digest)

    def _begin_round(self, ended: _Round, following: Round, lease: Lease) -> None:
        study, workers = lease.claim.study, units.live_workers(self._database)
        # Planned from the state as every worker will read it back.
        planned = self._round(study.dataset_id, *map(json.dumps, (study.spec, following.state)))
        spans, seconds = new_spans(planned.plan, ended.plan), self._settings.unit_seconds
        work = rounds.cut(planned.cutter, spans, seconds, workers, rounds.pace(study))
        carried = study_files.pack_carried(following.carried)
        self._require_room(sum(map(len, carried.values())))
        with units.completing(self._database, lease.claim, *lease.times()) as connection:
            connection.execute(
                update(tables.studies)
                .where(tables.studies.c.id == study.id)
                .values(round_state=following.state, least_progress=studies.progress(study))
            )
            study_files.replace(connection, study.id, carried)
            sums.drop_from(connection, study.id, ended.plan.n_kept)
            rounds.begin(connection, study.id, work)
        self._service.waker.wake(min(len(work), workers) - 1)

    def _require_room(self, n_bytes: int) -> None:
        # SQLite writes a transaction to its log first, and then to the database.
        self._service.space.require(2 * n_bytes, for_a_worker=True)
