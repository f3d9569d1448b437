"""What PLINK's --recode A writes."""

import re

import numpy as np

from vimstab.datasets.reading.columns.cell_text import MISSING
from vimstab.datasets.reading.formats.delimited import read_delimited
from vimstab.datasets.reading.formats.format import Format, Source
from vimstab.datasets.reading.layout.body import Body
from vimstab.datasets.reading.layout.head import extent
from vimstab.datasets.reading.table import Table

_OPENING = re.compile(r"\s*#?FID\s+IID\s+PAT\s+MAT\s+SEX\s+PHENOTYPE\s")
_LEADING = 6


def _load(source: Source) -> Table:
    raw, options = (
        read_delimited(source.text, source.limits, "\t" if "\t" in source.opening else " "),
        source.options,
    )
    raw.facts["format"] = "plink_raw"
    samples, names = Body(raw, 0, False, options).rows, raw.row(0)
    variables = np.arange(_LEADING, extent(names))
    annotations = {names[at].lstrip("#"): raw.column(at, samples) for at in range(_LEADING)}
    # PLINK writes an unknown phenotype as -9, and as 0 too where 1 and 2 are control and case.
    phenotypes = set(annotations["PHENOTYPE"]) - MISSING
    is_case_control = "2" in phenotypes and phenotypes <= {"-9", "0", "1", "2"}
    for name, unknown in ("PHENOTYPE", {"-9", "0"} if is_case_control else {"-9"}), ("SEX", {"0"}):
        annotations[name] = ["" if text in unknown else text for text in annotations[name]]
    return Table(
        raw,
        False,
        names[_LEADING : extent(names)],
        variables,
        samples,
        annotations,
        id_name="IID",
        default_label="PHENOTYPE",
    )


FORMAT = Format("PLINK .raw", lambda source: _OPENING.match(source.opening), _load)
