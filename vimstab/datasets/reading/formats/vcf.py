"""VCF. All alleles but the reference's count as one.

Only GT is needed, so Polars does: htslib, which the VCF libraries wrap, has no Windows build.
"""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from vimstab.datasets.reading.formats.format import Format, Source
from vimstab.datasets.reading.formats.matrix import MISSING_CALL, Matrix, variant_name
from vimstab.datasets.reading.limits import check_genotypes
from vimstab.datasets.reading.record import FileFacts
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError
from vimstab.wording import quoted

_FIXED = 9
_BATCH_CELLS = 1 << 20
_CALL = re.compile(r"[|/]?(\d+|\.)([|/](\d+|\.))?")


def _load(source: Source) -> Table:
    lines = (
        (n, line.rstrip()) for n, line in source.text.lines() if line.strip() and line[:2] != "##"
    )
    ids = next(lines, (0, ""))[1].split("\t")
    if ids[0] != "#CHROM" or len(ids) <= _FIXED:
        raise InputError("The VCF has no #CHROM line that names samples, with tabs between them.")
    ids = ids[_FIXED:]
    n_lines = source.text.count_lines() + 1
    n_header = next(n for n, line in source.text.lines() if line.startswith("#CHROM"))
    check_genotypes(n_lines - n_header - 1, len(ids), source.limits)
    names: list[str] = []
    calls, done = np.empty((n_lines - n_header, len(ids)), np.uint8), 0
    for batch in _batches(lines, len(ids), names):
        calls[done : len(names)] = _calls(batch).reshape(-1, len(ids))
        done = len(names)
    facts: FileFacts = {"format": "vcf", "encoding": source.text.encoding}
    matrix = Matrix((len(ids), len(names)), calls.__getitem__, facts, are_genotypes=True)
    return matrix.as_table(names, ids)


def _batches(
    lines: Iterator[tuple[int, str]], n_samples: int, names: list[str]
) -> Iterator[list[str]]:
    """The samples' part of some lines, whose variants are added to `names`."""
    batch = []
    for number, line in lines:
        if (n_fields := line.count("\t") + 1) != _FIXED + n_samples:
            raise InputError(
                f"Line {number} of the VCF has {n_fields:,} fields, not {_FIXED + n_samples:,}."
            )
        chromosome, position, id_, reference, other, *_, keys, samples = line.split("\t", _FIXED)
        if keys.partition(":")[0] != "GT":
            raise InputError(
                f"Line {number} of the VCF has no genotypes (GT), only {quoted(keys)}."
            )
        names.append(variant_name(id_, chromosome, position, reference, other))
        batch.append(samples)
        if len(batch) * max(n_samples, len(samples) // 16) >= _BATCH_CELLS:
            yield batch
            batch = []
    if batch:
        yield batch


def _calls(lines: list[str]) -> np.ndarray:
    cells = pl.Series(lines).str.split("\t").explode()
    if any(":" in line for line in lines):
        cells = cells.str.splitn(":", 2).struct[0]
    distinct = cells.unique(maintain_order=True)
    counts = np.array([_count(call) for call in distinct], np.uint8)
    return counts[cells.cast(pl.Enum(distinct)).to_physical().to_numpy()]


def _count(call: str) -> int:
    """A haploid call counts twice, as in PLINK."""
    match = _CALL.fullmatch(call)
    if not match:
        raise InputError(f"The VCF holds {quoted(call)}, which is no haploid or diploid genotype.")
    alleles = match[1], match[3] or match[1]
    return MISSING_CALL if "." in alleles else sum(allele != "0" for allele in alleles)


FORMAT = Format(
    "VCF",
    lambda source: source.opening.startswith(("##fileformat=VCF", "#CHROM\tPOS\tID\tREF")),
    _load,
)
