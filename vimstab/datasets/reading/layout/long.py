"""Long tables, with a row for each sample and analyte, as a LIMS or Olink exports them."""

from vimstab.datasets.reading import conventions
from vimstab.datasets.reading.columns.identifiers import named_as_identifiers
from vimstab.datasets.reading.layout.grids import FEWEST_ANALYTES, is_grid, possible_grids
from vimstab.datasets.reading.layout.head import Head, extent, number_share
from vimstab.datasets.reading.layout.pivoting import NOT_LONG, LongTable
from vimstab.datasets.reading.names import as_words, best_fitting, find_names, fitting, matching
from vimstab.datasets.reading.options import ReadLimits, ReadOptions
from vimstab.datasets.reading.sample_sheet.sample_ids import Sheet
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError
from vimstab.wording import listed, quoted

_MOST_COLUMNS = 100


def long_table(
    head: Head, options: ReadOptions, limits: ReadLimits, sheet: Sheet | None
) -> Table | None:
    """None if the table is not long. The less its headings say so, the more its shape must."""
    header, asked = head.likely_header, options.layout == "long"
    if not asked and (options.layout or not 3 <= extent(head.raw.row(header)) <= _MOST_COLUMNS):
        return None
    if header in head.rows:
        head.align_short_header(header)
    names = head.raw.row(header)[: extent(head.raw.row(header))]
    words = as_words(names)
    analytes = _named(options.feature_names, names, asked, "feature_names") or [
        at for pattern in conventions.ANALYTES for at in fitting(pattern, words)
    ]
    values = _named(options.values, names, asked, "values") or best_fitting(
        conventions.USUAL_VALUES, names
    )
    given = _named(options.id_column, names, False, "id_column")
    ids = given or named_as_identifiers(names)
    n_rows = len(head.raw) - header - 1
    keys = (ids or analytes)[:5]
    unique = [at for at in keys if len(set(head.below(header, at))) == n_rows]
    if not asked and any(given or words[at].startswith("sample") for at in unique):
        return None
    ids = given or sorted({*ids, *fitting(conventions.RUNS, words)})
    label = matching(options.label, names) if options.label else []
    occasions = fitting(conventions.OCCASIONS, words)
    is_sure = asked or bool(options.values)
    is_named = asked or (bool(analytes) + bool(values) + bool(ids) >= 2 and unique != keys)
    grids = possible_grids(head, label, values, occasions, sheet, options)
    if not is_named and not grids:
        return None
    long = LongTable(head, header, names, options)
    found = None
    if is_named:
        found = long.keys(
            ids or list(range(len(names))),
            analytes or long.text_columns(values),
            may_repeat=is_sure or bool(ids and analytes and values),
        )
    found = found or next((grid for grid in grids if is_grid(long, *grid, label)), None)
    if found is None and asked:
        raise InputError(
            "No two columns of the long table name each row's sample and analyte. Name them "
            "in `id_column` and `feature_names`.",
            "id_column",
            names,
        )
    if found is None:
        return None
    sample, analyte = found
    long.settle(sample, analyte)
    sample = long.with_occasions(sample, analyte, [*occasions, *label])
    varying = [at for at in range(len(names)) if not long.follows(at, sample)]
    measured = [
        at
        for at in varying
        if at in values
        or (not long.follows(at, analyte) and number_share(long.texts(at, slice(5000))) > 0.5)
    ]
    # Repeated measures in a wide table have more columns of measurements than occasions.
    n_analytes = long.n_distinct(analyte)
    most = n_analytes - 1 if analytes else max(1, n_analytes // FEWEST_ANALYTES)
    if not is_sure and not 0 < len(measured) <= most:
        return None
    for at in set(label) & set(varying):
        if not is_sure and not (analytes and values):
            return None
        raise InputError(
            f"The table has a row for each {quoted(names[sample])} and {quoted(names[analyte])}, "
            f"but {quoted(names[at])} differs between the rows of one sample. {NOT_LONG}",
            "layout",
        )
    described = fitting(conventions.DESCRIPTIONS, words) if len(varying) > 2 else []
    values = [at for at in values if at in varying] or sorted({*measured} - {*described})
    if len(values) != 1:
        choices = [names[at] for at in values or varying]
        raise InputError(
            f"The table has a row for each {quoted(names[sample])} and {quoted(names[analyte])}. "
            f"Name the column of measurements in `values`, such as {listed(choices)}. {NOT_LONG}",
            "values",
            choices,
        )
    return long.pivot(sample, analyte, values[0], varying, limits)


def _named(wanted: str | None, names: list[str], must: bool, option: str) -> list[int]:
    if not wanted:
        return []
    return find_names(wanted, names, option) if must else matching(wanted, names)
