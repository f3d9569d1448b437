"""Data frames against an array: python -m benchmarks.frames

Whole calls of `importance`, 500 trees on 57 × 22,283, as medians of 21 in turn. The names are
shuffled, which is the worst case.
"""

import io
import time

import numpy as np
import pandas as pd
import polars as pl

import vimstab


def main() -> None:
    random = np.random.default_rng(0)
    X, y = random.normal(size=(57, 22_283)).round(2), np.arange(57) % 2
    names = [f"{200_000 + number}_at" for number in random.permutation(X.shape[1])]
    text = pl.DataFrame(X, schema=names).write_csv().encode()
    inputs = {
        "array": X,
        "pandas, from an array": pd.DataFrame(X, columns=names),
        "pandas, from read_csv": pd.read_csv(io.BytesIO(text)),
        "Polars": pl.read_csv(text),
    }
    seconds: dict[str, list[float]] = {name: [] for name in inputs}
    for _ in range(21):
        for name, table in inputs.items():
            started = time.perf_counter()
            vimstab.importance(table, y, seed=1)
            seconds[name].append(time.perf_counter() - started)
    print("| X | ms | against the array |\n|---|--:|--:|")
    for name, own in seconds.items():
        ratio = np.median(own) / np.median(seconds["array"])
        print(f"| {name} | {1e3 * np.median(own):.0f} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
