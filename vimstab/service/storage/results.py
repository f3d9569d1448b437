"""A finished study's result, tables, scores and provenance."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl
from pydantic_core import from_json
from sqlalchemy import Column, Connection, insert, select

from vimstab.forest import Scores
from vimstab.report.provenance import Provenance, versions
from vimstab.report.study import FinishedStudy, Json, ScoreBlock, SourceFile
from vimstab.service.context import Service
from vimstab.service.errors import ConflictError, NotFoundError, NotReadyError
from vimstab.service.storage import blobs, datasets, sums
from vimstab.service.storage.database import Database, SqlRow
from vimstab.service.storage.tables import results, units
from vimstab.studies.digest import digest
from vimstab.studies.result import Summary
from vimstab.studies.stored import Documents

_FORMAT = 1


@dataclass(frozen=True)
class Packed:
    """A summary made ready outside the transaction that stores it."""

    row: Json
    digest: str
    #: The most trees of each forest that a kept block of scores needs.
    kept: dict[int, int]


def pack(summary: Summary) -> Packed:
    blocks = [
        (kept.position, kept.scores.n_trees, kept.forest.setting, kept.forest.run)
        for kept in summary.scores
    ]
    row = {
        "format": _FORMAT,
        "versions": versions(),
        "blocks": blocks,
        "document": summary.result.model_dump_json(),
        "features": _parquet(summary.features),
        "pairs": _parquet(summary.pairs),
    }
    return Packed(row, digest(summary), dict(sorted(block[:2] for block in blocks)))


def store(connection: Connection, study_id: str, packed: Packed) -> None:
    connection.execute(insert(results), {"study_id": study_id, **packed.row})


def document(database: Database, study: SqlRow) -> str:
    return _fetch(database, study, results.c.document).document


def features(database: Database, study: SqlRow) -> pl.LazyFrame:
    return pl.scan_parquet(io.BytesIO(_fetch(database, study, results.c.features).features))


def provenance(database: Database, study: SqlRow) -> Json:
    made_with = _fetch(database, study, results.c.versions).versions
    shown = "number", "worker", "attempt", "trees", "seconds", "cpu_seconds"
    ran = database.rows(
        select(*units.c[shown]).where(units.c.study_id == study.id).order_by(units.c.number)
    )
    dataset = study.dataset_id and datasets.get(database, study.lab, study.dataset_id)
    return {
        "study_id": study.id,
        "dataset": dataset and datasets.describe(dataset),
        "spec": study.spec,
        "seed": study.spec.get("seed"),
        "versions": made_with,
        "created_at": study.created_at.isoformat(),
        "started_at": study.started_at.isoformat(),
        "finished_at": study.finished_at.isoformat(),
        "cpu_seconds": sum(unit.cpu_seconds for unit in ran),
        "digest": study.digest,
        "units": [unit._asdict() for unit in ran],
    }


def finished_study(service: Service, study: SqlRow) -> FinishedStudy:
    database = service.database
    stored = _fetch(database, study, *results.c)
    origin = provenance(database, study)
    files = datasets.get(database, study.lab, study.dataset_id).files if study.dataset_id else []
    return FinishedStudy(
        documents=Documents(study.spec, from_json(stored.document), stored.format),
        provenance=Provenance.model_validate(origin),
        features=pl.read_parquet(stored.features),
        pairs=pl.read_parquet(stored.pairs),
        load_dataset=study.dataset_id and partial(service.cache.load, study.dataset_id),
        score_blocks=partial(_score_blocks, database, study.id, stored.blocks),
        files=[SourceFile(f["name"], partial(blobs.read, database, f["blob"])) for f in files],
    )


def _score_blocks(database: Database, study_id: str, blocks: Sequence[Any]) -> Iterator[ScoreBlock]:
    for forest, n_trees, setting, run in blocks:
        yield ScoreBlock(
            setting, run, Scores(sums.first_trees(database, study_id, forest, n_trees))
        )


def _fetch(database: Database, study: SqlRow, *columns: Column[Any]) -> SqlRow:
    if study.turn is not None:
        raise NotReadyError(
            f"The study is still {study.status}. GET /v1/studies/{study.id}?wait=60 waits for it."
        )
    if study.status != "succeeded":
        ending = f"failed. {study.error}" if study.error else "was cancelled."
        raise ConflictError(f"There is no result, since the study {ending}")
    row = database.first(select(*columns).where(results.c.study_id == study.id))
    if row is None:
        raise NotFoundError("The study has been deleted.")
    return row


def _parquet(table: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    table.write_parquet(buffer, compression_level=1, row_group_size=1 << 15)
    return buffer.getvalue()
