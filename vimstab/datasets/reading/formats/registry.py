"""Every format that is read. A file's format is told from its content."""

from vimstab.datasets.reading.formats import (
    adat,
    arff,
    biom,
    cls,
    delimited,
    gct,
    geo,
    h5ad,
    mwtab,
    parquet,
    plink_bed,
    plink_raw,
    vcf,
    workbook,
)
from vimstab.datasets.reading.formats.format import Format, Source
from vimstab.datasets.reading.formats.unsupported import refuse_if_unsupported
from vimstab.errors import InputError

#: The first to recognise a file reads it. These are tried before the file is decoded.
BINARY = (workbook.FORMAT, parquet.FORMAT, plink_bed.FORMAT, h5ad.FORMAT, biom.FORMAT)
TEXT = (
    arff.FORMAT,
    gct.FORMAT,
    cls.FORMAT,
    geo.FORMAT,
    mwtab.FORMAT,
    adat.FORMAT,
    vcf.FORMAT,
    plink_raw.FORMAT,
    delimited.FORMAT,
)


def format_of(source: Source) -> Format:
    found = next((one for one in BINARY if one.recognises(source)), None)
    if found is None:
        refuse_if_unsupported(source.start)
        found = next((one for one in TEXT if one.recognises(source)), None)
    if found is None:
        titles = ", ".join(one.title for one in (*TEXT[::-1], *BINARY))
        raise InputError(f"The file is not in a known format. These are read: {titles}.")
    if source.worksheet is not None and not found.has_worksheets:
        option = source.worksheet_option
        raise InputError(f"`{option}` names a worksheet, but the file is not a workbook.", option)
    return found
