"""The correlation analysis of finished studies, stored as a study that is done from the start."""

from collections.abc import Sequence
from typing import cast

import polars as pl
from pydantic_core import from_json
from sqlalchemy import insert

from vimstab.errors import InputError
from vimstab.service import studies
from vimstab.service.context import Service
from vimstab.service.errors import ConflictError
from vimstab.service.jobs import completion
from vimstab.service.storage import datasets, results, tables
from vimstab.service.storage.database import Database
from vimstab.service.submission import new_study
from vimstab.studies.correlation import CorrelatedStudy, correlate
from vimstab.studies.result import Result, Summary

KIND = "correlations"


def analyse(service: Service, lab: str, study_ids: Sequence[str]) -> str:
    database = service.database
    analysis = new_study(lab, {"kind": KIND, "study_ids": list(study_ids)})
    result = correlate([_describe(database, lab, study_id) for study_id in study_ids])
    # Storing a result only dumps it, so it need not be a study's.
    summary = Summary(cast(Result, result), pl.DataFrame(), pl.DataFrame(), ())
    packed = results.pack(summary)
    service.space.require(2 * packed.n_bytes)
    with database.write() as connection:
        service.space.charge(connection, lab, packed.n_bytes)
        connection.execute(
            insert(tables.studies), analysis | {"started_at": analysis["created_at"]}
        )
        results.store(connection, analysis["id"], packed)
        completion.end(connection, analysis["id"], "succeeded", digest=packed.digest)
    return analysis["id"]


def _describe(database: Database, lab: str, study_id: str) -> CorrelatedStudy:
    study = studies.get(database, lab, study_id)
    if study.kind == KIND:
        raise InputError(f"study_ids: {study_id} is itself a correlation analysis.")
    try:
        result = from_json(results.document(database, study))
    except ConflictError as error:
        raise InputError(f"study_ids: {study_id} has no result. {error}") from None
    dataset = datasets.get(database, lab, str(study.dataset_id))
    return CorrelatedStudy(
        study_id=study_id,
        dataset_key=dataset.encoded_sha256,
        name=dataset.name,
        n_features=dataset.description["n_features"],
        n_samples=dataset.description["n_samples"],
        n_classes=len(dataset.description["classes"]),
        spec=study.spec,
        result=result,
    )
