"""A file to a Dataset, with a record of every choice made in reading it."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vimstab.datasets.checks import dataset_notices
from vimstab.datasets.dataset import Dataset, display_names
from vimstab.datasets.design import Design
from vimstab.datasets.events import check_task
from vimstab.datasets.label_copies import label_copies
from vimstab.datasets.reading import notices
from vimstab.datasets.reading.columns.bookkeeping import (
    leave_out_bookkeeping,
    leave_out_described_annotations,
)
from vimstab.datasets.reading.columns.covariates import Covariates
from vimstab.datasets.reading.columns.label import read_labels
from vimstab.datasets.reading.columns.numbers import infer_style
from vimstab.datasets.reading.columns.roles import Roles
from vimstab.datasets.reading.columns.subjects import find_subjects, read_subjects
from vimstab.datasets.reading.columns.survey import Survey
from vimstab.datasets.reading.display_names import by_position
from vimstab.datasets.reading.limits import SPARE_COLUMNS, check_features
from vimstab.datasets.reading.loading import Files, load, load_display_names
from vimstab.datasets.reading.options import ReadLimits, ReadOptions
from vimstab.datasets.reading.record import MOST_LISTED, Reading
from vimstab.datasets.reading.selection import Selection
from vimstab.errors import InputError, Notice
from vimstab.wording import listed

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
    annotations: Path | None = None,
    bim: Path | None = None,
    fam: Path | None = None,
    limits: ReadLimits = _DEFAULT_LIMITS,
) -> Read:
    """Raises InputError for whatever cannot be read in exactly one way."""
    check_task(options.task, options.event is not None)
    if options.event_values and not options.event:
        raise InputError("`event_values` needs `event`, the column of statuses.", "event")
    with ExitStack() as cleanup:
        files = Files(file, samples, annotations, bim, fam, options, limits, cleanup)
        return _read(files, options)


def _read(files: Files, options: ReadOptions) -> Read:
    roles, warnings = load(files)
    table = roles.table
    label, event, group = roles.take_named(options)
    roles.protect(options, label)
    covariates = Covariates(roles, options)
    selection = Selection(roles, options)
    selection.keep_only()
    by_caller = set(roles.taken)

    selection.drop_controls(label)
    n_unlabelled = selection.drop_unlabelled(label, event)

    leave_out_bookkeeping(roles)
    check_features(len(roles.features()) - SPARE_COLUMNS, files.limits)
    separator = table.raw.facts.get("separator")
    style = infer_style(table.sample_of(roles.features()), options.decimal, separator)
    labels = read_labels(roles, label, event, style, options)
    subjects = read_subjects(roles, group) if group else None
    if options.group is None:
        group, subjects = find_subjects(roles, labels)
    covariates.take_from_file(style)
    survey = Survey(roles, style, options)
    check_features(len(survey.variables), files.limits)
    leave_out_described_annotations(roles)
    design = Design(
        subjects=subjects,
        grouped_by=group,
        covariates=covariates.read(label, labels, style),
        kept=tuple(sorted(roles.kept)),
        sample_ids=survey.sample_ids,
    )
    shown_from, shown = load_display_names(files, table)
    table.raw.release()
    dataset = _without_copies(replace(survey.features.to_dataset(labels), design=design), roles)

    variables = survey.variables[dataset.source_positions]
    if given := by_position(shown, variables):
        dataset = replace(dataset, display_names=display_names(dataset.features, given))

    sources = [table.names[at] for at in variables.tolist()]
    renamed = {new: old for new, old in zip(dataset.features, sources, strict=True) if new != old}
    unasked = {table.names[at] for at in roles.taken - by_caller} - set(survey.dates)
    unasked.update(dataset.design.label_copies)
    unranked = [part for name, part in roles.parts.items() if name in unasked]
    warnings += selection.warnings
    if group is None:
        warnings += survey.repeated_identifiers
        warnings += notices.identical_samples(dataset, table)
    warnings += notices.about_what_was_left_out(table, unranked, survey.dates)
    warnings += notices.about_features(dataset, renamed)
    warnings += notices.about_inferred_task(dataset) if options.task is None else []
    in_file_order = np.argsort(dataset.source_positions)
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
        "event": event,
        "event_values": list(labels.event_values),
        "group": group,
        "covariates": [one.name for one in design.adjusted_for],
        "label_copies": list(dataset.design.label_copies[:MOST_LISTED]),
        "only": options.only,
        "columns": roles.columns(dataset.features[at] for at in in_file_order),
        "n_left_out_columns": sum(part["role"] == "left_out" for part in roles.parts.values()),
        "left_out_samples": selection.left_out,
        "id_column": next(iter(survey.identifiers), None),
        "identifiers": dict(list(survey.identifiers.items())[:MOST_LISTED]),
        "dates": survey.dates[:MOST_LISTED],
        "ignored": roles.ignored,
        "n_categorical": len(dataset.levels),
        "categorical": [dataset.features[at] for at in list(dataset.levels)[:MOST_LISTED]],
        "display_names": shown_from,
        "n_display_names": len(dataset.display_names),
        "n_renamed": len(renamed),
        "renamed": dict(list(renamed.items())[:MOST_LISTED]),
        "missing_values": options.missing_values,
        "below_limit": options.below_limit,
        "n_below_limit": survey.features.n_below_limit,
    }
    return Read(dataset, reading, warnings + dataset_notices(dataset))


def _without_copies(dataset: Dataset, roles: Roles) -> Dataset:
    copies = label_copies(dataset)
    dataset = dataset.without(copies)
    if not (dataset.columns.n_values > 1).any():
        raise InputError(
            f"No feature varies but for copies of the label: {listed(copies)}. If they are "
            "measurements, list them in `keep`.",
            "keep",
            copies,
        )
    for name in copies:
        roles.assign(name, "left_out", "a copy of the label")
    return replace(dataset, design=replace(dataset.design, label_copies=copies))
