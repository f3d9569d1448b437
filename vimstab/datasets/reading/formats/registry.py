"""Every format that is read. A file's format is told from its content."""

from vimstab.datasets.reading.formats import (
    arff,
    cls,
    delimited,
    gct,
    geo,
    parquet,
    plink_raw,
    workbook,
)
from vimstab.datasets.reading.formats.format import Format, Source
from vimstab.errors import InputError

#: The first to recognise a file reads it. Binary formats lead, so that they are never decoded.
FORMATS = (
    workbook.FORMAT,
    parquet.FORMAT,
    arff.FORMAT,
    gct.FORMAT,
    cls.FORMAT,
    geo.FORMAT,
    plink_raw.FORMAT,
    delimited.FORMAT,
)


def format_of(source: Source) -> Format:
    found = next((one for one in FORMATS if one.recognises(source)), None)
    if found is None:
        titles = ", ".join(one.title for one in FORMATS)
        raise InputError(f"The file is not in a known format. These are read: {titles}.")
    if source.worksheet is not None and not found.has_worksheets:
        option = source.worksheet_option
        raise InputError(f"`{option}` names a worksheet, but the file is not a workbook.", option)
    return found
