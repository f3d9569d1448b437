"""A file to a Dataset, with a record of every choice made in reading it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from vimstab.datasets.checks import dataset_notices
from vimstab.datasets.dataset import Dataset
from vimstab.datasets.reading import notices
from vimstab.datasets.reading.columns.cell_text import Markers
from vimstab.datasets.reading.columns.features import ColumnRules, Features
from vimstab.datasets.reading.columns.identifiers import DATES
from vimstab.datasets.reading.columns.label import drop_unlabelled, read_groups, read_labels
from vimstab.datasets.reading.columns.numbers import NumberStyle, infer_style
from vimstab.datasets.reading.columns.roles import Roles
from vimstab.datasets.reading.columns.stray_text import stray_text_error
from vimstab.datasets.reading.formats.cls import FORMAT as CLS
from vimstab.datasets.reading.formats.cls import read_cls
from vimstab.datasets.reading.formats.format import Source
from vimstab.datasets.reading.formats.registry import format_of
from vimstab.datasets.reading.formats.unpacking import unpacked
from vimstab.datasets.reading.limits import SPARE_COLUMNS, check_features
from vimstab.datasets.reading.loading import blaming_the_sheet, load_sheet, load_table
from vimstab.datasets.reading.names import matching
from vimstab.datasets.reading.options import ReadLimits, ReadOptions
from vimstab.datasets.reading.record import MOST_LISTED, Reading
from vimstab.datasets.reading.sample_sheet.joining import join
from vimstab.datasets.reading.table import Table
from vimstab.errors import InputError, Notice

_DEFAULT_LIMITS = ReadLimits()


class Read(NamedTuple):
    dataset: Dataset
    reading: Reading
    warnings: list[Notice]


def read_dataset(
    file: Path,
    options: ReadOptions,
    *,
    samples: Path | None = None,
    limits: ReadLimits = _DEFAULT_LIMITS,
) -> Read:
    """Raises InputError for whatever cannot be read in exactly one way."""
    table, roles, warnings = _load(file, options, samples, limits)
    label = roles.label_name(options)
    group = roles.take(options.group, "group") if options.group else None
    n_unlabelled = drop_unlabelled(table, label, options, warnings)
    variables = roles.features()
    check_features(len(variables) - SPARE_COLUMNS, limits)

    style = infer_style(
        table.sample_of(variables), options.decimal, table.raw.facts.get("separator")
    )
    labels = read_labels(table, label, style, options)
    groups = read_groups(table, group) if group else None
    features = _survey(table, roles, variables, style, options)
    check_features(len(variables) - len(features.identifiers), limits)
    identifiers = _identifiers(table, variables, features, group is None, warnings)
    table.raw.release()
    dataset = features.to_dataset(labels, groups)

    kept = np.delete(variables, list(features.identifiers))[dataset.source_positions].tolist()
    sources = (table.names[variable] for variable in kept)
    renamed = {new: old for new, old in zip(dataset.features, sources, strict=True) if new != old}
    dates = [features.names[at] for at, why in features.identifiers.items() if why == DATES]
    warnings += notices.about_what_was_left_out(table, dates)
    warnings += notices.about_features(dataset, renamed)
    warnings += notices.identical_samples(dataset, table) if group is None else []
    warnings += notices.about_inferred_task(dataset) if options.task is None else []
    reading: Reading = {
        **table.raw.facts,
        "decimal": style.decimal,
        "thousands_marks": style.grouped,
        "layout": "features_in_rows" if table.transposed else "samples_in_rows",
        **table.facts,
        "label": label,
        "task": dataset.outcome.task,
        "merged_labels": labels.merged,
        "n_unlabelled": n_unlabelled,
        "group": group,
        "id_column": next(iter(identifiers), None),
        "identifiers": dict(list(identifiers.items())[:MOST_LISTED]),
        "dates": dates[:MOST_LISTED],
        "ignored": roles.ignored,
        "n_categorical": len(dataset.levels),
        "categorical": [dataset.features[at] for at in list(dataset.levels)[:MOST_LISTED]],
        "n_renamed": len(renamed),
        "renamed": dict(list(renamed.items())[:MOST_LISTED]),
        "missing_values": options.missing_values,
        "below_limit": options.below_limit,
        "n_below_limit": features.n_below_limit,
    }
    return Read(dataset, reading, warnings + dataset_notices(dataset))


def _load(
    file: Path, options: ReadOptions, samples: Path | None, limits: ReadLimits
) -> tuple[Table, Roles, list[Notice]]:
    """The data's table, with whatever the sample sheet says of its samples."""
    sheet = cls = None
    if samples or options.samples_sheet:
        with blaming_the_sheet(), unpacked(samples or file, limits) as (path, _):
            source = Source(path, options, limits, options.label, "samples_sheet")
            if format_of(source) is CLS:
                cls = read_cls(source.text)
            else:
                sheet, facts = load_sheet(source)
    table = load_table(file, options, limits, sheet, cls)
    roles, warnings = Roles(table), []
    roles.ignore(options.ignore, list(sheet or ()))
    if sheet:
        warnings = join(table, sheet, options)
        table.facts["sample_sheet"] = {**table.facts["sample_sheet"], **facts}
    if options.id_column and not sheet and not matching(options.id_column, [table.feature_names]):
        table.id_name = roles.take(options.id_column, "id_column")
    elif sheet and table.id_name:
        roles.take(table.id_name, "id_column")
    return table, roles, warnings


def _survey(
    table: Table, roles: Roles, variables: np.ndarray, style: NumberStyle, options: ReadOptions
) -> Features:
    def stray(word: str, column: int, sample: int) -> InputError:
        variable = int(variables[column])
        return stray_text_error(word, table.cell_place(variable, sample), table.names[variable])

    rules = ColumnRules(
        categorical=roles.among(variables, options.categorical, "categorical"),
        typed_categorical=np.flatnonzero(np.isin(variables, table.categorical)).tolist(),
        keep=roles.among(variables, options.keep, "keep"),
        missing=Markers.of(options.missing_values),
        below_limit=Markers.of(options.below_limit),
    )
    names = [table.names[variable] for variable in variables.tolist()]
    return Features(names, table.cells(variables, style), rules, stray)


def _identifiers(
    table: Table, variables: np.ndarray, features: Features, warn: bool, warnings: list[Notice]
) -> dict[str, str]:
    """Each identifier's name, and why it was taken for one."""
    reasons, texts = {}, {}
    if table.id_name:
        reasons[table.id_name] = "it names the samples"
        texts[table.id_name] = table.annotations[table.id_name]
    for column, reason in sorted(features.identifiers.items()):
        if reason != DATES:
            reasons[features.names[column]] = reason
        if reason != DATES and len(texts) < 5:
            texts[features.names[column]] = table.texts(int(variables[column]))
    for name in texts if warn else ():
        warnings += notices.repeated_identifiers(name, texts[name])
    return reasons
