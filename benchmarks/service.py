"""What the service adds to the forest's own time, and how it bears load, on both stacks.

python -m benchmarks.service SONAR.csv GENES.csv [--scale 0.1] [--stacks sqlite]

Both files have their label in `class`. The clients run on the same cores as the service.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import func, insert, select

import vimstab
from benchmarks.tables import read_table, tall
from tests.service.processes import Postgres, Redis, until
from tests.service.stack import Caller, Stack, parts, serve
from vimstab.service.storage.database import new_id
from vimstab.service.storage.tables import studies, units

Figures = Iterator[tuple[str, str]]

_HOURS_OF_WORK: dict[str, Any] = {"runs": 90, "forest": {"ntree": 1_000_000}}


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


@contextmanager
def start(name: str, workers: int, **settings: Any) -> Iterator[Stack]:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if name == "sqlite":
            with serve(folder, workers, **settings) as stack:
                yield stack
            return
        with (
            Postgres(folder, durable=True) as postgres,
            Redis(folder, "--appendonly", "yes") as redis,
            parts(folder, postgres.new_database(), redis.url, workers, **settings) as stack,
        ):
            yield stack


def in_process(genes: Path, spec: dict[str, Any]) -> float:
    X, y = read_table(genes)
    return seconds(lambda: vimstab.run_study(X, y, spec, n_jobs=2))


def long_spec(genes: Path, target: float) -> dict[str, Any]:
    """A study of about `target` seconds on two threads."""

    def spec(ntree: int) -> dict[str, Any]:
        return {"kind": "intrinsic", "runs": 20, "seed": 1, "forest": {"ntree": ntree}}

    _, short, long = (in_process(genes, spec(ntree)) for ntree in (10, 2000, 12_000))
    return spec(min(round(target / max((long - short) / 10_000, 1e-5)), 1_000_000))


def long_study(stack: Stack, genes: Path, spec: dict[str, Any]) -> tuple[float, list[float]]:
    """Its time, and the ratios of the estimates to the truth from a tenth to nine tenths done."""
    dataset_id = stack.upload(genes, label="class")["id"]
    started, estimates = time.perf_counter(), []
    study = stack.submit(dataset_id, **spec)
    while not (study := stack.get(study["links"]["self"], wait=0.5))["done"]:
        if 0.1 <= study["progress"] <= 0.9:
            estimates.append((time.perf_counter(), study["eta_seconds"]))
    ended = time.perf_counter()
    return ended - started, [eta / (ended - moment) for moment, eta in estimates] or [np.nan]


def small_studies(stack: Stack, dataset_id: str, scale: float) -> Figures:
    def to_result(caller: Caller = stack) -> None:
        caller.get(caller.run(dataset_id)["links"]["result"])

    idle = [seconds(to_result) for _ in range(10)]
    yield "Small study, idle: median, worst", f"{np.median(idle):.2f} s, {max(idle):.2f} s"

    large = stack.submit(dataset_id, **_HOURS_OF_WORK)
    until(lambda: stack.get(large["links"]["self"])["eta_seconds"])
    behind = [seconds(to_result) for _ in range(5)]
    yield "The same behind hours of work: worst", f"{max(behind):.2f} s"
    longest = select(func.max(units.c.seconds)).where(units.c.study_id == large["id"])
    yield "That work's longest unit", f"{stack.database.scalar(longest):.2f} s"
    stack.client.delete(large["links"]["self"])

    count = max(round(25 * scale), 1)

    def client(_: int) -> None:
        caller = Caller(stack.url, stack.key)
        for study in [caller.submit(dataset_id) for _ in range(count)]:
            assert caller.wait(study, seconds=3600)["status"] == "succeeded"

    with ThreadPoolExecutor(20) as threads:
        took = seconds(lambda: list(threads.map(client, range(20))))
    yield f"{20 * count} small studies from 20 clients", f"{took:.0f} s, all succeeded"


def status_reads(stack: Stack, dataset_id: str, scale: float) -> Figures:
    row = stack.database.rows(select(studies).where(studies.c.status == "succeeded").limit(1))[0]
    ids = [new_id() for _ in range(round(10_000 * scale))]
    with stack.database.write() as connection:
        connection.execute(
            insert(studies), [row._asdict() | {"id": id_, "bytes": 0} for id_ in ids]
        )
    rng = np.random.default_rng(1)

    def read() -> float:
        return seconds(lambda: stack.get(f"/v1/studies/{ids[rng.integers(len(ids))]}"))

    def p99(times: list[float]) -> str:
        return f"{np.quantile(times, 0.99) * 1000:.0f} ms"

    reads = range(round(1000 * scale))
    yield f"Status read among {len(ids):,} studies: p99", p99([read() for _ in reads])

    large = stack.submit(dataset_id, **_HOURS_OF_WORK)["links"]["self"]
    callers = [Caller(stack.url, stack.key) for _ in range(4)]
    with ThreadPoolExecutor(200) as threads:
        for caller in callers * 50:
            threads.submit(caller.get, large, wait=60)
        time.sleep(2)
        yield "The same with busy workers and 200 held calls", p99([read() for _ in reads])
        stack.client.post(f"{large}/cancel")

    X, y = tall(1000, round(20_000 * scale))
    path = stack.folder / "upload.csv"
    pl.DataFrame(X, orient="row").with_columns(label=y).write_csv(path, float_precision=4)
    with ThreadPoolExecutor(1) as thread:
        upload, during = thread.submit(callers[0].upload, path, label="label"), [read()]
        while not upload.done():
            during.append(read())
            time.sleep(0.01)
        upload.result()
    yield f"The same during an upload of {X.shape[0]:,} × {X.shape[1]:,}", p99(during)


def unit_cost(stack: Stack, genes: Path, scale: float) -> Figures:
    """With units of one tree, all that is left is the bookkeeping."""
    ntree = max(round(500 * scale), 10)
    dataset_id = stack.upload(genes, label="class")["id"]
    cost = seconds(lambda: stack.run(dataset_id, runs=2, forest={"ntree": ntree})) / (2 * ntree)
    yield "A unit's cost in SQL, the worker's side included", f"{cost * 1000:.1f} ms"
    # An upper bound on the database's time, as if it served one transaction at a time. A unit of
    # 2 s has two renewals besides, each less than half of a claim and a completion.
    yield "Workers that one database can feed, at least", f"{2 / (2 * cost):.0f}"


def long_studies(one: Stack, two: Stack, genes: Path, spec: dict[str, Any]) -> Figures:
    """Taken in turns, since a shared machine's speed drifts by more than the service adds."""
    rounds, etas = [], []
    for _ in range(3):
        local = in_process(genes, spec)
        took, ratios = long_study(two, genes, spec)
        rounds.append((local, took / local, long_study(one, genes, spec)[0] / took))
        etas += ratios
    local, overhead, gain = np.median(rounds, axis=0)
    yield "Long study, against `run_study`", f"{overhead:.2f} × {local:.0f} s"
    yield "Speed of two workers against one", f"{gain:.2f} ×"
    yield "`eta_seconds` against the truth", f"{min(etas):.2f} to {max(etas):.2f} ×"


def measure(name: str, options: argparse.Namespace, spec: dict[str, Any]) -> Figures:
    with start(name, 2) as stack:
        with start(name, 1) as single:
            yield from long_studies(single, stack, options.genes, spec)
        dataset_id = stack.upload(options.small, label="class")["id"]
        yield from small_studies(stack, dataset_id, options.scale)
        yield from status_reads(stack, dataset_id, options.scale)
    with start(name, 1, unit_seconds=1e-9) as stack:
        yield from unit_cost(stack, options.genes, options.scale)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("small", type=Path)
    parser.add_argument("genes", type=Path)
    parser.add_argument("--scale", type=float, default=1)
    stacks = ["sqlite", "postgresql"]
    parser.add_argument("--stacks", nargs="+", choices=stacks, default=stacks)
    options = parser.parse_args()
    spec = long_spec(options.genes, 22 * options.scale)
    columns = [dict(measure(name, options, spec)) for name in options.stacks]
    print("| | " + " | ".join(options.stacks) + " |\n|---|" + "---|" * len(columns))
    for label in columns[0]:
        print(f"| {label} | " + " | ".join(column[label] for column in columns) + " |")


if __name__ == "__main__":
    main()
