"""Every study kind, outcome and export, timed through Python, HTTP and the command line.

    python -m benchmarks.interfaces [--data small survival ...] [--kinds audit ...] [--features N]

Times are wall seconds of one run on all cores, with kernels compiled. Python runs `run_study` on a
file that has been read. HTTP runs from the POST to the fetched result. The command also starts
Python, reads the file, and writes every table and figure. "Trees" is the processor time inside the
forest in the Python run, over the cores. The same trees grow in all three, so it gives the shares
in brackets. Every kind runs on the small data, and the others get a few unless --kinds names more.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from joblib import cpu_count

import vimstab
from tests.service.stack import VIMSTAB, Caller, environment, ok, serve
from vimstab.datasets.simulations import BinaryModel, simulate
from vimstab.forest import grow
from vimstab.in_process import run_locally
from vimstab.report.exports.archive import archive
from vimstab.report.exports.tables import TABLES
from vimstab.report.figures import draw, plots
from vimstab.report.page import report_html
from vimstab.report.study import FinishedStudy
from vimstab.studies.kinds import KINDS, parse_spec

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


class Shape(NamedTuple):
    samples: int
    features: int
    #: The upload's fields, which also say which outcome the file is given.
    fields: dict[str, str]
    kinds: list[str]


SHAPES = {
    "small": Shape(100, 200, {"label": "class"}, list(KINDS)),
    "regression": Shape(100, 2000, {"label": "dose"}, ["intrinsic", "audit"]),
    "survival": Shape(100, 2000, {"label": "time", "event": "event"}, ["intrinsic", "audit"]),
    "wide": Shape(100, 100_000, {"label": "class"}, ["intrinsic", "audit"]),
}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    outcome = work()
    return time.perf_counter() - started, outcome


def timed_with_trees(work: Callable[[], Any]) -> tuple[float, float, Any]:
    spent = []

    def timed_grow(*arguments: Any) -> Any:
        started = time.thread_time()
        sums = grow(*arguments)
        spent.append(time.thread_time() - started)
        return sums

    with patch("vimstab.studies.pieces.grow", timed_grow):
        seconds, outcome = timed(work)
    return seconds, sum(spent) / CORES, outcome


def gene_table(path: Path, shape: Shape, seed: int) -> Path:
    """Twenty genes follow the outcome, ever more weakly."""
    rng = np.random.default_rng(seed)
    signal = np.arange(shape.samples) % 2
    cells = rng.normal(8, 1, (shape.samples, shape.features))
    cells[:, :20] += np.outer(signal, np.linspace(2, 0.5, 20))
    outcomes = {
        "class": ("c%d", signal),
        "dose": ("%.3f", rng.normal(3 * signal)),
        "time": ("%.3f", 1 + rng.exponential(20 + 80 * signal)),
        "event": ("%d", rng.random(shape.samples) < 0.7),
    }
    names = list(shape.fields.values())
    formats, columns = zip(*(outcomes[name] for name in names), strict=True)
    header = ",".join([*names, *(f"gene_{at}" for at in range(shape.features))])
    table, formats = np.column_stack([*columns, cells]), (*formats, *["%.3f"] * shape.features)
    np.savetxt(path, table, formats, ",", header=header, comments="")
    return path


def command(file: Path, spec: dict[str, Any], options: dict[str, Any], key: str = "") -> None:
    with TemporaryDirectory() as folder:
        (Path(folder) / "spec.json").write_text(json.dumps(spec))
        flags = [f"--{name}={value}" for name, value in options.items()]
        arguments = [VIMSTAB, "run", file, "--spec", "spec.json", *flags]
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


def file_rows(server: Caller, folder: Path, shape: Shape) -> Iterator[list[str]]:
    file, fields = gene_table(folder / "genes.csv", shape, seed=1), shape.fields
    reading, data = timed(partial(vimstab.read, file, **fields))
    uploading, uploaded = timed(partial(server.upload, file, **fields))
    name = f"read or upload, {file.stat().st_size / 1e6:.1f} MB"
    yield [name, "–", f"{reading:.2f}", f"{uploading:.2f}", "–"]
    for kind in shape.kinds:
        if kind == "replicates":
            continue
        spec, second, posted, options = spec_of(kind), None, {}, dict(fields)
        if kind == "validation":
            options["validation"] = str(gene_table(folder / "second.csv", shape, seed=2))
            second = vimstab.read(options["validation"], **fields)
            posted["validation_dataset_id"] = server.upload(options["validation"], **fields)["id"]
        here = partial(vimstab.run_study, data, spec, n_jobs=CORES, validation=second)
        python, trees, local = timed_with_trees(here)
        http, study = timed(partial(over_http, server, uploaded["id"], spec | posted))
        cli, _ = timed(partial(command, file, spec, options))
        yield study_row(f"`{kind}`", trees, python, http, cli)
        if kind == "intrinsic":
            remote, _ = timed(
                partial(command, file, spec, options | {"url": server.url}, server.key)
            )
            yield study_row("`intrinsic`, with `--url`", trees, None, None, remote)
        if kind == "audit" and fields["label"] == "class":
            yield from export_rows(server, study, local._finished)


def export_rows(
    server: Caller, served: dict[str, Any], study: FinishedStudy
) -> Iterator[list[str]]:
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
    python, trees, _ = timed_with_trees(partial(run_locally, dataset, resolved, CORES))
    made = ok(server.client.post("/v1/simulations", json=model.model_dump(mode="json")), 201)
    http, _ = timed(partial(over_http, server, made["id"], spec))
    return study_row("`replicates`", trees, python, http, None)


def show(data: str, row: list[str]) -> None:
    print(f"| {' | '.join([data, *row])} |", flush=True)


def warm_up(server: Caller, folder: Path) -> None:
    """Imports and the first loading of kernels count for the command line alone."""
    spec = {"kind": "audit", "forest": {"ntree": 40}, "shuffles": 20}
    for shape in SHAPES.values():
        file = gene_table(folder / "warm.csv", shape._replace(features=50), seed=0)
        vimstab.run_study(vimstab.read(file, **shape.fields), spec).write(folder / "warm", True)
        first = over_http(server, server.upload(file, **shape.fields)["id"], spec)
    download(server, first["links"]["report"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="+", choices=list(SHAPES), default=list(SHAPES))
    parser.add_argument("--kinds", nargs="+", choices=list(KINDS))
    parser.add_argument("--samples", type=int, help="in place of each dataset's own")
    parser.add_argument("--features", type=int, help="in place of each dataset's own")
    asked = parser.parse_args()
    changes = {name: given for name in Shape._fields if (given := getattr(asked, name, None))}
    with TemporaryDirectory() as folder, serve(Path(folder), workers=CORES) as server:
        warm_up(server, Path(folder))
        show("data", ["job", "trees, s", "Python, s", "HTTP, s", "`vimstab run`, s"])
        show("---", ["---"] * 5)
        helping, _ = timed(partial(subprocess.run, [VIMSTAB, "run", "--help"], capture_output=True))
        show("–", ["`--help`", "–", "–", "–", f"{helping:.2f}"])
        for name in asked.data:
            shape = SHAPES[name]._replace(**changes)
            for row in file_rows(server, Path(folder), shape):
                show(f"{name}, {shape.samples:,} × {shape.features:,}", row)
            if name == "small" and "replicates" in shape.kinds:
                show("simulated, 2,000 × 45", replicates_row(server))


if __name__ == "__main__":
    main()
