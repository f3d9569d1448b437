"""Wang's 10 runs of 20,000 trees through curl, beside ranger: python -m benchmarks.protocol FILE"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import psutil
from joblib import cpu_count

from benchmarks import peers
from benchmarks.tables import read_table
from tests.service.stack import Stack, serve
from vimstab.datasets.arrays import dataset_from_arrays

RUNS, NTREE = 10, 20_000


def through_curl(service: Stack, file: Path) -> float:
    """Upload, submit, wait, and fetch the result."""

    def curl(path: str, *options: str) -> dict:
        key = f"Authorization: Bearer {service.key}"
        return json.loads(
            subprocess.check_output(["curl", "-fsS", "-H", key, *options, service.url + path])
        )

    started = time.perf_counter()
    dataset = curl("/v1/datasets", "-F", f"file=@{file}", "-F", "label=class")
    spec = {"dataset_id": dataset["id"], "kind": "intrinsic", "runs": RUNS}
    study = curl("/v1/studies", "--json", json.dumps(spec | {"forest": {"ntree": NTREE}}))
    while not curl(f"/v1/studies/{study['id']}?wait=60")["done"]:
        pass
    curl(f"/v1/studies/{study['id']}/result")
    return time.perf_counter() - started


def with_peak_memory(work: Callable[[], float]) -> tuple[float, float]:
    """The work's seconds, and the most MB resident in this process's descendants meanwhile."""
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        seconds = pool.submit(work)
        while wait([seconds], timeout=0.1).not_done:
            with suppress(psutil.NoSuchProcess):
                family = psutil.Process().children(recursive=True)
                peak = max(peak, sum(child.memory_info().rss for child in family))
    return seconds.result(), peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a CSV with its label in `class`")
    file, cores = parser.parse_args().file, cpu_count()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with serve(folder, workers=cores) as service:
            ours = with_peak_memory(lambda: through_curl(service, file))
        peers.export(dataset_from_arrays(*read_table(file)), folder)
        with peers.timer("ranger", folder, cores) as seconds:
            theirs = with_peak_memory(lambda: sum(seconds(NTREE) for _ in range(RUNS)))
    print(f"| on {cores} cores | seconds | peak memory, MB |\n|---|---:|---:|")
    print("| vimstab through curl, all its processes | {:.1f} | {:,.0f} |".format(*ours))
    print("| ranger, the forests alone | {:.1f} | {:,.0f} |".format(*theirs))
    print(f"| ranger ÷ vimstab | {theirs[0] / ours[0]:.1f}× | |")


if __name__ == "__main__":
    main()
