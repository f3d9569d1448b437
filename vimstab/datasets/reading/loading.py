"""The data file and its sample sheet, each laid out as a table."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from vimstab.datasets.reading.columns.identifiers import named_as_identifiers
from vimstab.datasets.reading.columns.roles import Roles
from vimstab.datasets.reading.display_names import names_in_annotations, names_in_table
from vimstab.datasets.reading.formats.cls import FORMAT as CLS
from vimstab.datasets.reading.formats.cls import add_cls_labels, read_cls
from vimstab.datasets.reading.formats.format import Source
from vimstab.datasets.reading.formats.registry import format_of
from vimstab.datasets.reading.formats.unpacking import Unpacked, unpacked
from vimstab.datasets.reading.layout.choosing import (
    table_by_count,
    table_by_identifiers,
    table_by_label,
)
from vimstab.datasets.reading.layout.head import Head, distinct_share, number_share
from vimstab.datasets.reading.layout.label_search import find_label
from vimstab.datasets.reading.layout.long import long_table
from vimstab.datasets.reading.names import find_names, matching
from vimstab.datasets.reading.options import ReadLimits, ReadOptions, files_beside
from vimstab.datasets.reading.record import FileFacts
from vimstab.datasets.reading.sample_sheet.joining import as_sheet, join
from vimstab.datasets.reading.sample_sheet.plink import is_plink_sheet, plink_columns
from vimstab.datasets.reading.sample_sheet.sample_ids import Sheet
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError, Notice


@dataclass
class Files:
    """What a caller sent. Whatever is unpacked lasts until `cleanup` closes."""

    file: Path
    samples: Path | None
    annotations: Path | None
    bim: Path | None
    fam: Path | None
    options: ReadOptions
    limits: ReadLimits
    cleanup: ExitStack

    def unpack(self, file: Path) -> Unpacked:
        return self.cleanup.enter_context(unpacked(file, self.limits))


def load(files: Files) -> tuple[Roles, list[Notice]]:
    """The data's table, with whatever the sample sheet says of its samples."""
    options, sheet, cls = files.options, None, None
    if files.samples or options.samples_sheet:
        with blaming("the sample sheet"):
            path = files.unpack(files.samples or files.file).path
            source = Source(path, options, files.limits, options.label, "samples_sheet")
            if format_of(source) is CLS:
                cls = read_cls(source.text, options)
            else:
                sheet, facts = _load_sheet(source)
    table = _load_table(files, sheet, cls)
    roles, warnings = Roles(table), []
    keys = {name: ids for name, ids in (sheet or {}).items() if _could_identify(name, ids)}
    roles.ignore(options.ignore, [*(sheet or ()), *chain(*keys.values())])
    if sheet:
        warnings = join(table, sheet, options)
        # The sheet's identifiers reach the data's samples only now, through any decoration.
        for name in keys if roles.ignored else ():
            table.keep_samples(~np.isin(table.annotations[name], roles.ignored))
        table.facts["sample_sheet"] = {**table.facts["sample_sheet"], **facts}
    if options.id_column and not sheet and not matching(options.id_column, [table.feature_names]):
        table.id_name = roles.take(options.id_column, "id_column")
    elif sheet and table.id_name:
        roles.take(table.id_name, "id_column")
    _refuse_idle_options(files, table, cls is not None)
    return roles, warnings


def _could_identify(name: str, cells: list[str]) -> bool:
    return distinct_share(cells) == 1 and (
        number_share(cells) < 0.5 or bool(named_as_identifiers([name]))
    )


def load_display_names(files: Files, table: Table) -> tuple[str | None, list[str]]:
    """Their column's heading, and a name for each variable. Empty if there are none."""
    if not files.annotations:
        return names_in_table(table, files.options.display_names)
    with blaming("`annotations`"):
        path = files.unpack(files.annotations).path
        source = Source(path, files.options, files.limits, worksheet_option="annotations")
        return names_in_annotations(source, table.names)


def _refuse_idle_options(files: Files, table: Table, has_cls: bool) -> None:
    options, facts, is_bed = files.options, table.facts, table.raw.facts["format"] == "plink_bed"
    layout = facts.get("layout") or ("features_in_rows" if table.transposed else "samples_in_rows")
    # For each: whether it is idle, and why it would be.
    idle = {
        "feature_names": (
            options.feature_names and "feature_names" not in facts,
            "samples are in rows, and no header row starts with that name",
        ),
        "values": (options.values and "values" not in facts, "the file has only one quantity"),
        "layout": (
            options.layout not in (None, layout),
            f"this format is always {layout}",
        ),
        "cls_order": (options.cls_order and not has_cls, "`samples` is not a CLS file"),
        "bim": (files.bim and not is_bed, "the data is not a PLINK .bed"),
        "fam": (files.fam and not is_bed, "the data is not a PLINK .bed"),
    }
    for option, (is_idle, reason) in idle.items():
        if is_idle:
            raise InputError(f"`{option}` cannot apply: {reason}.", option)


def _load_table(files: Files, sheet: Sheet | None, cls: tuple[str, list[str]] | None) -> Table:
    options, (path, compression) = files.options, files.unpack(files.file)
    source = Source(path, options, files.limits, None if sheet or cls else options.label)
    given = {"bim": files.bim, "fam": files.fam}
    source.beside = files_beside(files.file) | files_beside(path)
    source.beside |= {part: files.unpack(own).path for part, own in given.items() if own}
    loaded = format_of(source).load(source)
    if isinstance(loaded, Table):
        table = loaded
    elif long := long_table(head := Head(loaded), options, files.limits, sheet):
        table = long
    elif sheet:
        table = table_by_identifiers(head, sheet, options)
    elif cls:
        table = table_by_count(head, len(cls[1]), options)
    else:
        table = table_by_label(head, options)
    if table.raw is loaded and loaded.categorical and not table.transposed:
        declared = set(loaded.categorical)
        table.categorical = [at for at, column in enumerate(table.variables) if column in declared]
    if not table.names and table.raw.facts["format"] == "geo_series_matrix":
        raise InputError(
            "The series matrix holds no measurements, as is usual for sequencing. Send the series' "
            "supplementary table of counts as `file`, and the matrix as `samples`.",
            "samples",
        )
    if options.feature_names and table.described and "feature_names" not in table.facts:
        titles = list(table.described)
        title = titles[find_names(options.feature_names, titles, "feature_names")[0]]
        pairs = zip(table.described[title], table.names, strict=True)
        table.names, table.facts["feature_names"] = [new or old for new, old in pairs], title
    if cls:
        add_cls_labels(table, *cls)
    table.raw.facts["compression"] = compression
    return table


def _load_sheet(source: Source) -> tuple[Sheet, FileFacts]:
    """The columns of a sample sheet, and how it was read."""
    loaded, options = format_of(source).load(source), source.options
    if isinstance(loaded, Table):
        return loaded.annotations or as_sheet(loaded), loaded.raw.facts
    head = Head(loaded)
    own = ReadOptions(label=options.label, comment_rows=options.comment_rows)
    if not (own.label and find_label(head, own)):  # the label may be in the data
        own = own.model_copy(update={"label": None})
    sheet = as_sheet(table_by_label(head, own))
    if is_plink_sheet(list(sheet)):
        sheet = plink_columns(sheet, options.label)
    return sheet, loaded.facts


@contextmanager
def blaming(file: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"In {file}: {error}", error.option, error.choices) from None
