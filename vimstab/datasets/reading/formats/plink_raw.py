"""What PLINK's --recode A writes."""

import re

import numpy as np

from vimstab.datasets.reading.formats.delimited import read_delimited
from vimstab.datasets.reading.formats.format import Format, Source
from vimstab.datasets.reading.layout.body import Body
from vimstab.datasets.reading.layout.head import extent
from vimstab.datasets.reading.sample_sheet.plink import FAM_COLUMNS, plink_samples
from vimstab.datasets.reading.table import Table

_OPENING = re.compile(r"\s*#?FID\s+IID\s+PAT\s+MAT\s+SEX\s+PHENOTYPE\s")
_LEADING = len(FAM_COLUMNS)


def _load(source: Source) -> Table:
    raw, options = (
        read_delimited(source.text, source.limits, "\t" if "\t" in source.opening else " "),
        source.options,
    )
    raw.facts["format"] = "plink_raw"
    samples, names = Body(raw, 0, False, options).rows, raw.row(0)
    variables = np.arange(_LEADING, extent(names))
    annotations, id_name = plink_samples([raw.column(at, samples) for at in range(_LEADING)])
    return Table(
        raw,
        False,
        names[_LEADING : extent(names)],
        variables,
        samples,
        annotations,
        id_name=id_name,
        default_label="PHENOTYPE",
    )


FORMAT = Format("PLINK .raw", lambda source: _OPENING.match(source.opening), _load)
