"""Every study kind, upload, export and report, timed through Python, HTTP and the command line.

    python -m benchmarks.interfaces [--features 100000] [--only small|large] [--kinds audit ...]

Times are wall seconds of one run on all cores, with kernels compiled. Python runs `run_study` on
arrays. HTTP runs from the POST to the fetched result. The command also starts Python, reads the
file, and writes every table and figure. "Trees" is the processor time inside the forest in the
Python run, over the cores. The same trees grow in all three, so it gives the shares in brackets.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import polars as pl
from joblib import cpu_count

import vimstab
from tests.service.stack import VIMSTAB, Caller, environment, ok, serve
from vimstab.datasets.reading.options import ReadOptions
from vimstab.datasets.reading.read import read_dataset
from vimstab.datasets.simulations import BinaryModel, simulate
from vimstab.forest import grow
from vimstab.in_process import run_locally
from vimstab.report.exports.archive import archive
from vimstab.report.exports.tables import TABLES
from vimstab.report.figures import draw, plots
from vimstab.report.page import report_html
from vimstab.studies.kinds import KINDS, parse_spec

TUMOURS = Path(__file__).parents[1] / "examples" / "tumours.csv"
CORES = cpu_count()
#: To keep the whole run to minutes. The other kinds run with their defaults.
CUT_DOWN: dict[str, dict[str, Any]] = {
    "converge": {"max_ntree": 2000},
    "data_perturbation": {"runs": 3},
    "label_permutation": {"shuffles": 30},
    "ntree_sweep": {"values": [50, 100, 200, 500, 1000, 2000]},
    "replicates": {"replicates": 3, "subsamples": 5},
    "subsample": {"subsamples": 30},
}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    outcome = work()
    return time.perf_counter() - started, outcome


def timed_with_trees(work: Callable[[], Any]) -> tuple[float, float]:
    spent = []

    def timed_grow(*arguments: Any) -> Any:
        started = time.thread_time()
        sums = grow(*arguments)
        spent.append(time.thread_time() - started)
        return sums

    with patch("vimstab.studies.pieces.grow", timed_grow):
        return timed(work)[0], sum(spent) / CORES


def gene_table(path: Path, features: int, samples: int = 100) -> Path:
    rng = np.random.default_rng(1)
    y = np.arange(samples) % 2
    cells = rng.normal(8, 1, (samples, features))
    cells[:, :50] += np.outer(y, np.linspace(2, 0.5, 50))
    header = ",".join(["class", *(f"gene_{at}" for at in range(features))])
    formats = ["c%d"] + ["%.3f"] * features
    np.savetxt(path, np.column_stack([y, cells]), formats, ",", header=header, comments="")
    return path


def command(file: Path, spec: dict[str, Any], *options: str, key: str = "") -> None:
    with TemporaryDirectory() as folder:
        (Path(folder) / "spec.json").write_text(json.dumps(spec))
        arguments = [VIMSTAB, "run", file, "--label", "class", "--spec", "spec.json", *options]
        env = environment(api_key=key)
        subprocess.run(arguments, cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL)


def over_http(server: Caller, dataset_id: str, spec: dict[str, Any]) -> dict[str, Any]:
    study = server.run(dataset_id, **spec)
    server.get(study["links"]["result"])
    return study


def spec_of(kind: str) -> dict[str, Any]:
    return {"kind": kind, "seed": 1} | CUT_DOWN.get(kind, {})


def size(chunks: Iterable[bytes]) -> int:
    return sum(map(len, chunks))


def download(server: Caller, path: str) -> int:
    with server.client.stream("GET", path) as response:
        return size(response.raise_for_status().iter_raw())


def study_row(name: str, trees: float, *times: float | None) -> list[str]:
    shown = ["–" if spent is None else f"{spent:.2f} ({trees / spent:.0%})" for spent in times]
    return [name, f"{trees:.2f}", *shown]


def file_rows(server: Caller, file: Path, kinds: list[str]) -> Iterator[list[str]]:
    reading, read = timed(partial(read_dataset, file, ReadOptions(label="class")))
    uploading, uploaded = timed(partial(server.upload, file, label="class"))
    name = f"read or upload, {file.stat().st_size / 1e6:.1f} MB"
    yield [name, "–", f"{reading:.2f}", f"{uploading:.2f}", "–"]
    table = pl.read_csv(file)
    X, y = table.drop("class").to_numpy(), table["class"].to_numpy()
    for kind in kinds:
        spec = spec_of(kind)
        python, trees = timed_with_trees(partial(vimstab.run_study, X, y, spec, CORES))
        http, study = timed(partial(over_http, server, uploaded["id"], spec))
        cli, _ = timed(partial(command, file, spec))
        yield study_row(f"`{kind}`", trees, python, http, cli)
        if kind == "audit":
            remote, _ = timed(partial(command, file, spec, "--url", server.url, key=server.key))
            yield study_row("`audit`, with `--url`", trees, None, None, remote)
            yield from export_rows(server, study, read.dataset)


def export_rows(server: Caller, served: dict[str, Any], dataset: Any) -> Iterator[list[str]]:
    study = run_locally(dataset, parse_spec(spec_of("audit")).resolve(dataset), CORES)
    figure = plots(study)["top-features"]
    exports: dict[str, Callable[[], Iterable[bytes]]] = {
        "report": lambda: [report_html(study).encode()],
        "figures/top-features.svg": lambda: [draw("top-features", figure).image("svg")],
        "figures/top-features.png": lambda: [draw("top-features", figure).image("png")],
        **{name: partial(table, study) for name, table in TABLES.items()},
        "archive": partial(archive, study),
    }
    for name, export in exports.items():
        python, _ = timed(lambda export=export: size(export()))
        http, sent = timed(partial(download, server, f"{served['links']['self']}/{name}"))
        yield [
            f"the audit's `{name}`, {sent / 1e6:.2f} MB",
            "–",
            f"{python:.2f}",
            f"{http:.2f}",
            "–",
        ]


def replicates_row(server: Caller) -> list[str]:
    """It runs on a simulation alone, which the command line has no way to make."""
    model, spec = BinaryModel(seed=1), spec_of("replicates")
    dataset = simulate(model)
    resolved = parse_spec(spec).resolve(dataset)
    python, trees = timed_with_trees(partial(run_locally, dataset, resolved, CORES))
    made = ok(server.client.post("/v1/simulations", json=model.model_dump(mode="json")), 201)
    http, _ = timed(partial(over_http, server, made["id"], spec))
    return study_row("`replicates`", trees, python, http, None)


def show(data: str, row: list[str]) -> None:
    print(f"| {' | '.join([data, *row])} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", type=int, default=100_000, help="of the large dataset")
    parser.add_argument("--only", choices=["small", "large"])
    parser.add_argument("--kinds", nargs="+", choices=list(KINDS), default=list(KINDS))
    asked = parser.parse_args()
    kinds = [kind for kind in asked.kinds if kind != "replicates"]
    with TemporaryDirectory() as folder, serve(Path(folder), workers=CORES) as server:
        # Imports and the first loading of kernels count for the command line alone.
        warm_up = {"kind": "audit", "forest": {"ntree": 40}}
        table = pl.read_csv(TUMOURS)
        vimstab.run_study(table.drop("class"), table["class"], warm_up).write(Path(folder) / "warm")
        first = over_http(server, server.upload(TUMOURS, label="class")["id"], warm_up)
        download(server, first["links"]["report"])

        show("data", ["job", "trees, s", "Python, s", "HTTP, s", "`vimstab run`, s"])
        show("---", ["---"] * 5)
        helping, _ = timed(partial(subprocess.run, [VIMSTAB, "run", "--help"], capture_output=True))
        show("–", ["`--help`", "–", "–", "–", f"{helping:.2f}"])
        if asked.only != "large":
            for row in file_rows(server, TUMOURS, kinds):
                show("569 × 30", row)
            if "replicates" in asked.kinds:
                show("2,000 × 45", replicates_row(server))
        if asked.only != "small":
            for row in file_rows(
                server, gene_table(Path(folder) / "genes.csv", asked.features), kinds
            ):
                show(f"100 × {asked.features:,}", row)


if __name__ == "__main__":
    main()
