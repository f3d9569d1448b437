"""The papers' experiments, from the example specs, and where they are cut down."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]

SPECS = Path(__file__).parents[2] / "examples" / "specs"
SEED = 1
WANG_SPECS = ("wang-intrinsic", "wang-ntree-sweep", "wang-mtry-sweep", "wang-data-perturbation")
#: A tree on more samples than this costs about ten times as much as one on gene data.
TALL = 500


class Experiment(NamedTuple):
    #: The name of its example spec.
    design: str
    #: A file of data, or a file that describes a simulation.
    source: Path

    @property
    def simulated(self) -> bool:
        return self.source.suffix == ".json"

    @property
    def data(self) -> str:
        return self.source.stem if self.simulated else self.source.name.partition(".")[0]

    def spec(self, n_samples: int, full: bool) -> Json:
        papers = seeded(SPECS / f"{self.design}.json")
        return papers if full else papers | _cut(papers, n_samples > TALL)


def seeded(path: Path) -> Json:
    return json.loads(path.read_text()) | {"seed": SEED}


def _cut(spec: Json, tall: bool) -> Json:
    match spec["kind"]:
        case "data_perturbation" if tall:
            return {"forest": {"ntree": 2000}}
        case "replicates":
            return {"subsamples": 20}
    return {}


def experiments(folder: Path) -> Iterator[Experiment]:
    for model in sorted((SPECS / "simulations").glob("*.json")):
        yield Experiment("nicodemus-subsample", model)
    yield Experiment("nicodemus-replicates", SPECS / "simulations" / "snp-null.json")
    for design in WANG_SPECS:
        for file in data_files(folder):
            yield Experiment(design, file)


def data_files(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*.csv"), *folder.glob("*.csv.gz")])
