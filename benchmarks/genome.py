"""A genome-wide study, from the upload of its PLINK files to the verdict, over HTTP.

python -m benchmarks.genome [--samples 5000] [--variants 500000]
"""

import argparse
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import numpy as np
import psutil
from joblib import cpu_count

from tests.service.stack import Stack, ok, serve

CAUSES, LOG_ODDS, BLOCK = 10, 0.4, 2_000


def write_plink(bed: Path, n_samples: int, n_variants: int) -> None:
    """The first ten SNPs raise the risk. One call in 256 is missing."""
    rng = np.random.default_rng(0)
    with bed.open("wb") as file:
        file.write(b"\x6c\x1b\x01")
        for start in range(0, n_variants, BLOCK):
            shape = min(BLOCK, n_variants - start), -(-n_samples // 4) * 4
            chance, *alleles = rng.integers(0, 256, (3, *shape), np.uint8)
            counts = (alleles < rng.integers(13, 128, (shape[0], 1), np.uint8)).sum(0, np.uint8)
            if start == 0:
                risk = LOG_ODDS * counts[:CAUSES, :n_samples].sum(axis=0)
            codes = np.where(chance == 0, 1, np.array([3, 2, 0], np.uint8)[counts])
            file.write(sum(codes[:, at::4] << 2 * at for at in range(4)).tobytes())
    ill = risk - risk.mean() + rng.logistic(size=n_samples) > 0
    people = (f"s{n} s{n} 0 0 {n % 2 + 1} {case + 1}\n" for n, case in enumerate(ill))
    bed.with_suffix(".fam").write_text("".join(people))
    variants = (f"1 rs{at} 0 {at + 1} A G\n" for at in range(n_variants))
    bed.with_suffix(".bim").write_text("".join(variants))


def audit(service: Stack, bed: Path) -> None:
    started = time.perf_counter()
    with ExitStack() as opened:
        parts = {"file": ".bed", "bim": ".bim", "fam": ".fam"}
        files = {
            name: opened.enter_context(bed.with_suffix(end).open("rb"))
            for name, end in parts.items()
        }
        dataset = ok(service.client.post("/v1/datasets", files=files, timeout=None), 201)
    print(f"Uploaded in {time.perf_counter() - started:.0f} s.", flush=True)
    study = service.wait(service.submit(dataset["id"], "audit", seed=1), 3_600)
    assert study["status"] == "succeeded", study["error"]
    verdict = service.get(study["links"]["result"])["verdict"]
    print(f"The verdict came {time.perf_counter() - started:.0f} s after the upload began.")
    for name in ("significant", "trusted"):
        real = sum(int(snp[2:]) < CAUSES for snp in verdict[name])
        print(f"{name}: {real} of {CAUSES} causes, and {len(verdict[name]) - real} others.")


def watch_memory(done: Event) -> None:
    peak = 0
    while not done.wait(0.1):
        with suppress(psutil.NoSuchProcess):
            family = psutil.Process().children(recursive=True)
            peak = max([peak, *(child.memory_info().rss for child in family)])
    print(f"The largest process held {peak / 1e9:.2f} GB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=5_000)
    parser.add_argument("--variants", type=int, default=500_000)
    asked, done = parser.parse_args(), Event()
    with TemporaryDirectory() as folder, serve(Path(folder), workers=cpu_count()) as service:
        write_plink(bed := Path(folder, "study.bed"), asked.samples, asked.variants)
        Thread(target=watch_memory, args=[done]).start()
        try:
            audit(service, bed)
        finally:
            done.set()


if __name__ == "__main__":
    main()
