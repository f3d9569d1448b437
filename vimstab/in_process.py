"""A study run in this process, in the form that the service gives its own."""

import time
from datetime import UTC, datetime

from vimstab.datasets.dataset import Dataset
from vimstab.report.provenance import DatasetDescription, Provenance, describe_dataset, versions
from vimstab.report.study import FinishedStudy, ScoreBlock
from vimstab.studies.runner import OnProgress, run
from vimstab.studies.spec import StudySpec
from vimstab.studies.stored import Documents, Json


def run_locally(
    dataset: Dataset,
    spec: StudySpec,
    n_jobs: int = 1,
    on_progress: OnProgress | None = None,
    origin: Json | None = None,
    second: Dataset | None = None,
    second_origin: Json | None = None,
) -> FinishedStudy:
    """Resolve a spec and run it.

    `origin` is a file's `name`, `sha256`, `reading` and `warnings`; `second` is a validation's
    second dataset.
    """
    started, cpu_started = datetime.now(UTC), time.process_time()
    data = spec.study_data(dataset, second)
    spec = spec.resolve(data)
    summary = run(data, spec, n_jobs, on_progress)
    description = _describe(dataset, origin)
    summary.result.warnings = list(dict.fromkeys([*description.warnings, *summary.result.warnings]))
    documents = Documents(spec.model_dump(mode="json"), summary.result.model_dump(mode="json"))
    provenance = Provenance(
        dataset=description,
        spec=documents.spec,
        seed=spec.seed,
        versions=versions(),
        started_at=started,
        finished_at=datetime.now(UTC),
        cpu_seconds=time.process_time() - cpu_started,
    )
    if second is not None:
        provenance.second_dataset = _describe(second, second_origin)
    return FinishedStudy(
        documents=documents,
        provenance=provenance,
        features=summary.features,
        pairs=summary.pairs,
        load_dataset=lambda: dataset,
        score_blocks=lambda: (
            ScoreBlock(kept.forest.setting, kept.forest.run, kept.scores) for kept in summary.scores
        ),
    )


def _describe(dataset: Dataset, origin: Json | None) -> DatasetDescription:
    return DatasetDescription.model_validate((origin or {}) | describe_dataset(dataset))
