"""A finished study's result, tables, scores and provenance."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl
from pydantic_core import from_json
from sqlalchemy import Column, Connection, insert, select, update

from vimstab.errors import Notice
from vimstab.forest import Scores
from vimstab.pauses import meanwhile
from vimstab.report.provenance import Provenance, UnitRun, versions
from vimstab.report.study import FinishedStudy, ScoreBlock, SourceFile
from vimstab.service.context import Service
from vimstab.service.errors import ConflictError, NotFoundError, NotReadyError
from vimstab.service.storage import blobs, datasets, study_files, sums
from vimstab.service.storage.database import Database, SqlRow
from vimstab.service.storage.rows import Json, StudyRow
from vimstab.service.storage.tables import results, studies, units
from vimstab.studies.digest import digest
from vimstab.studies.result import Summary
from vimstab.studies.stored import FORMAT, Documents

_DELETED = "The study has been deleted."


@dataclass(frozen=True)
class Packed:
    """A summary made ready outside the transaction that stores it."""

    row: Json
    #: The tables, as Parquet.
    files: dict[str, bytes]
    digest: str
    #: The most trees of each forest that a kept block of scores needs.
    kept: dict[int, int]

    @property
    def n_bytes(self) -> int:
        return len(self.row["document"]) + sum(map(len, self.files.values()))


def pack(summary: Summary, read_with: Sequence[Notice] = ()) -> Packed:
    """The file's warnings join the result but not its digest, which depends on the data alone."""
    blocks = [
        (kept.position, kept.scores.n_trees, kept.forest.setting, kept.forest.run)
        for kept in summary.scores
    ]
    result = summary.result
    if read_with:
        warnings = list(dict.fromkeys([*read_with, *result.warnings]))
        result = result.model_copy(update={"warnings": warnings})
    row = {
        "format": FORMAT,
        "versions": versions(),
        "blocks": blocks,
        "document": result.model_dump_json(),
        "features": b"",
        "pairs": b"",
    }
    # Polars writes on threads of its own, so the digest is taken meanwhile.
    files = meanwhile(
        lambda: {"features": _parquet(summary.features), "pairs": _parquet(summary.pairs)}
    )
    hashed = digest(summary)
    return Packed(row, files(), hashed, dict(sorted(block[:2] for block in blocks)))


def store(connection: Connection, study_id: str, packed: Packed) -> None:
    """Whatever the study needed only while it ran is deleted."""
    n_bytes = packed.n_bytes + sums.trim(connection, study_id, packed.kept)
    study_files.replace(connection, study_id, packed.files)
    connection.execute(insert(results), {"study_id": study_id, **packed.row})
    connection.execute(update(studies).where(studies.c.id == study_id).values(bytes=n_bytes))


def document(database: Database, study: StudyRow) -> str:
    return _fetch(database, study, results.c.document).document


def features(database: Database, study: StudyRow) -> pl.LazyFrame:
    return pl.scan_parquet(_table(database, study, "features"))


def provenance(database: Database, study: StudyRow) -> Provenance:
    made_with = _fetch(database, study, results.c.versions).versions
    shown = select(*units.c[tuple(UnitRun.model_fields)]).where(units.c.study_id == study.id)
    ran = database.records(UnitRun, shown.order_by(units.c.number))
    inputs = {"dataset": study.dataset_id, "second_dataset": study.second_dataset_id}
    described = {
        role: datasets.describe(datasets.get(database, study.lab, dataset_id))
        for role, dataset_id in inputs.items()
        if dataset_id
    }
    return Provenance.model_validate(
        {
            "study_id": study.id,
            "dataset": None,
            **described,
            "spec": study.spec,
            "seed": study.spec.get("seed"),
            "versions": made_with,
            "created_at": study.created_at,
            "started_at": study.started_at,
            "finished_at": study.finished_at,
            "cpu_seconds": sum(unit.cpu_seconds for unit in ran),
            "digest": study.digest,
            "units": ran,
        }
    )


def finished_study(service: Service, study: StudyRow) -> FinishedStudy:
    database, first = service.database, study.dataset_id
    stored = _fetch(database, study, results.c.format, results.c.document, results.c.blocks)
    return FinishedStudy(
        documents=Documents(study.spec, from_json(stored.document), stored.format),
        provenance=provenance(database, study),
        features=pl.read_parquet(_table(database, study, "features")),
        pairs=pl.read_parquet(_table(database, study, "pairs")),
        load_dataset=partial(service.cache.load, first) if first else None,
        score_blocks=partial(_score_blocks, database, study.id, stored.blocks),
        files=_source_files(database, study.lab, first),
        second_files=_source_files(database, study.lab, study.second_dataset_id),
    )


def _source_files(database: Database, lab: str, dataset_id: str | None) -> list[SourceFile]:
    parts = datasets.get(database, lab, dataset_id).parts if dataset_id else {}
    return [
        SourceFile(file["name"], partial(blobs.read, database, file["blob"]), part)
        for part, file in parts.items()
    ]


def _table(database: Database, study: StudyRow, name: str) -> io.BytesIO:
    version, in_row = _fetch(database, study, results.c.format, results.c[name])
    content = in_row if version == 1 else study_files.read(database, study.id, name)
    if not content:
        raise NotFoundError(_DELETED)
    return io.BytesIO(content)


def _score_blocks(database: Database, study_id: str, blocks: Sequence[Any]) -> Iterator[ScoreBlock]:
    for forest, n_trees, setting, run in blocks:
        yield ScoreBlock(
            setting, run, Scores(sums.first_trees(database, study_id, forest, n_trees))
        )


def _fetch(database: Database, study: StudyRow, *columns: Column[Any]) -> SqlRow:
    if not study.done:
        raise NotReadyError(
            f"The study is still {study.status}. GET /v1/studies/{study.id}?wait=60 waits for it."
        )
    if study.status != "succeeded":
        ending = f"failed. {study.error}" if study.error else "was cancelled."
        raise ConflictError(f"There is no result, since the study {ending}")
    row = database.first(select(*columns).where(results.c.study_id == study.id))
    if row is None:
        raise NotFoundError(_DELETED)
    return row


def _parquet(table: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    table.write_parquet(buffer, compression_level=1, row_group_size=1 << 15)
    return buffer.getvalue()
