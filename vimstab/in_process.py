"""A study run in this process, in the form that the service gives its own."""

import time
from datetime import UTC, datetime

from vimstab.datasets.dataset import Dataset
from vimstab.report.provenance import describe_dataset, versions
from vimstab.report.study import FinishedStudy, Json, ScoreBlock
from vimstab.studies.runner import OnProgress, run
from vimstab.studies.spec import StudySpec


def run_locally(
    dataset: Dataset,
    spec: StudySpec,
    n_jobs: int = 1,
    on_progress: OnProgress | None = None,
    origin: Json | None = None,
) -> FinishedStudy:
    """Run a resolved spec. `origin` is a file's `name`, `sha256`, `reading` and `warnings`."""
    started, cpu_started = datetime.now(UTC), time.process_time()
    summary = run(dataset, spec, n_jobs, on_progress)
    description = (origin or {}) | describe_dataset(dataset)
    resolved = spec.model_dump(mode="json")
    return FinishedStudy(
        spec=resolved,
        result=summary.result.model_dump(mode="json"),
        provenance={
            "dataset": description,
            "spec": resolved,
            "seed": spec.seed,
            "versions": versions(),
            "started_at": started.isoformat(),
            "finished_at": datetime.now(UTC).isoformat(),
            "cpu_seconds": time.process_time() - cpu_started,
        },
        features=summary.features,
        pairs=summary.pairs,
        dataset=description,
        load_dataset=lambda: dataset,
        score_blocks=lambda: (
            ScoreBlock(kept.forest.setting, kept.forest.run, kept.scores) for kept in summary.scores
        ),
    )
