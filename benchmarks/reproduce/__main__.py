"""Run both papers' experiments through the service, and write their tables and plots."""

import argparse
import os
import signal
import sys
from collections import defaultdict
from contextlib import nullcontext
from pathlib import Path
from urllib.parse import quote

import httpx
from platformdirs import user_cache_path

from vimstab.forest import ENGINE_VERSION

from .experiments import Json, data_files, experiments
from .findings import Findings
from .page import write_page
from .running import Bench, own_service


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.reproduce", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="a folder of at least three .csv or .csv.gz datasets")
    add("--label", default="class", help="their label column (default: %(default)s)")
    add("--full", action="store_true", help="use the papers' sizes everywhere")
    add("--url", help="use this service, with the key in VIMSTAB_API_KEY, and start none")
    add("--workers", type=int, help="of the service that is started (default: one per core)")
    add(
        "--work",
        type=Path,
        default=user_cache_path("vimstab") / "reproduction",
        help="where raw results are kept, so that a run can be resumed (default: %(default)s)",
    )
    add(
        "--page",
        type=Path,
        default=Path(__file__).parents[2] / "docs" / "reproduction.md",
        help="the page whose tables and plots are rewritten",
    )
    arguments = parser.parse_args()
    if len(data_files(arguments.data)) < 3:
        parser.error(f"{arguments.data} holds fewer than three .csv or .csv.gz files")
    if arguments.url and not os.environ.get("VIMSTAB_API_KEY"):
        parser.error("--url needs a key in VIMSTAB_API_KEY")
    return arguments


def _run(bench: Bench, data: Path, full: bool) -> Findings:
    studies: dict[str, dict[str, Json]] = defaultdict(dict)
    todo = list(experiments(data))
    for number, experiment in enumerate(todo, 1):
        print(f"{number}/{len(todo)} {experiment.design} on {experiment.data}", file=sys.stderr)
        studies[experiment.design][experiment.data] = bench.run(experiment, full)
    null, causal = (
        studies["nicodemus-subsample"][name]["dataset"] for name in ("snp-null", "snp-causal")
    )
    return Findings(
        studies,
        correlations=bench.correlate(list(studies["wang-intrinsic"].values())),
        linkage=[
            bench.linkage(null, null["simulation"]["truth"]["isolated"]),
            bench.linkage(causal, causal["simulation"]["truth"]["causal"][0]),
        ],
    )


def main() -> None:
    arguments = _arguments()
    # As an exception, so that the service is stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = arguments.work / quote(arguments.url or f"engine-{ENGINE_VERSION}", safe="")
    folder.mkdir(parents=True, exist_ok=True)
    service = (
        nullcontext((arguments.url, os.environ["VIMSTAB_API_KEY"]))
        if arguments.url
        else own_service(folder, arguments.workers)
    )
    with service as (url, key):
        headers = {"Authorization": f"Bearer {key}"}
        options = {"headers": headers, "timeout": 900, "trust_env": bool(arguments.url)}
        with httpx.Client(base_url=url, **options) as client:
            findings = _run(Bench(client, folder, arguments.label), arguments.data, arguments.full)
    print(write_page(findings, arguments.page))


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command carries on from here.")
