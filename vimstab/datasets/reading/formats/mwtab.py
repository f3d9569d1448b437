"""The Metabolomics Workbench's mwTab: its block of measurements, with the samples' factors."""

import re
from itertools import dropwhile, takewhile

import numpy as np

from vimstab.datasets.reading.formats.delimited import split_lines
from vimstab.datasets.reading.formats.format import Format, Source
from vimstab.datasets.reading.layout.features_in_rows import fixed_features_in_rows
from vimstab.datasets.reading.raw_table import RawTable
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError

_START = re.compile(r"(MS|NMR)_(METABOLITE|BINNED)_DATA_START")
_END = re.compile(r"(MS|NMR)_(METABOLITE|BINNED)_DATA_END")


def _load(source: Source) -> Table:
    text = source.text
    if not any(_END.match(line) for _, line in text.lines()):
        raise InputError(
            "The mwTab file holds no whole block of measurements. If the study keeps them in a "
            "results file, send that."
        )
    lines = dropwhile(lambda line: not _START.match(line[1]), text.lines())
    next(lines, None)
    block = split_lines(takewhile(lambda line: not _END.match(line[1]), lines), "\t")
    raw = RawTable(block, source.limits, {"format": "mwtab", "encoding": text.encoding})
    has_factors = len(raw) > 1 and raw.row(1)[0] == "Factors"
    table = fixed_features_in_rows(raw, 0, np.arange(1 + has_factors, len(raw)), 1, source.options)
    if has_factors:
        factors = raw.row(1)[1 : 1 + len(table.samples)]
        table.annotations["Factors"], table.default_label = factors, "Factors"
        for sample, pairs in enumerate(factors):
            for name, _, value in (pair.partition(":") for pair in pairs.split("|") if ":" in pair):
                table.annotations.setdefault(name.strip(), [""] * len(factors))[sample] = (
                    value.strip()
                )
    return table


FORMAT = Format("mwTab", lambda source: source.opening.startswith("#METABOLOMICS WORKBENCH"), _load)
