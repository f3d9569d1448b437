"""Which columns are covariates, and which of those are adjusted for."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from vimstab.datasets.design import Covariate, Role
from vimstab.datasets.events import MOST_STATUSES
from vimstab.datasets.label_copies import LABEL_WORDS, is_one_to_one
from vimstab.datasets.labels import Labels
from vimstab.datasets.reading.columns import design_names
from vimstab.datasets.reading.columns.cell_text import Markers, folded, is_free_text
from vimstab.datasets.reading.columns.covariate_values import are_dates, read_covariate
from vimstab.datasets.reading.columns.design_names import Meaning, meanings_of
from vimstab.datasets.reading.columns.identifiers import named_as_identifiers, text_identifies
from vimstab.datasets.reading.columns.namesakes import Namesakes
from vimstab.datasets.reading.columns.numbers import NumberStyle, parse_column
from vimstab.datasets.reading.columns.roles import Roles
from vimstab.datasets.reading.names import as_words, find_listed, fits, fitting, matching, says_none
from vimstab.datasets.reading.options import ReadOptions
from vimstab.errors import InputError
from vimstab.wording import quoted

#: So many features, or so many with numbered names (rs123, M7, C16:0), are an omics block.
_OMICS_FEATURES, _OMICS_NUMBERED = 50, 15
_MOST_COMPONENTS = 40
_MOST_DOSES = 5
_MOST_DESCRIBED = 200
_DIGIT = re.compile(r"\d")


class Covariates:
    """Takes covariates out of the features first, and reads them once the samples are settled."""

    def __init__(self, roles: Roles, options: ReadOptions) -> None:
        self._roles, self._table, self._options = roles, roles.table, options
        table = self._table
        self._asked: list[str] = []
        if options.covariates and not says_none(options.covariates, roles.all_names):
            names = roles.all_names
            for at in sorted(find_listed(options.covariates, names, "covariates")):
                self._asked.append(roles.take(names[at], "covariates"))
        for name in self._asked:
            if name in roles.parts and name != table.id_name:
                raise InputError(
                    f"`covariates` lists {quoted(name)}, but that is "
                    f"{roles.parts[name]['reason']}.",
                    "covariates",
                )

    def take_from_file(self, style: NumberStyle) -> None:
        roles, table = self._roles, self._table
        free = roles.free()
        found = {at: one for at, one in meanings_of(table.names).items() if free[at]}
        others = [
            name for at, name in enumerate(table.names[:1000]) if free[at] and at not in found
        ]
        n_numbered = sum(bool(_DIGIT.search(name)) for name in others)
        is_omics = len(others) >= _OMICS_FEATURES or n_numbered >= _OMICS_NUMBERED
        in_sheet = {folded(name) for name in table.from_sheet}
        numbered = Counter(one for at, one in found.items() if _DIGIT.search(table.names[at]))
        namesakes = Namesakes(roles, style, found) if is_omics or table.transposed else None
        for at, meaning in sorted(found.items()):
            name = table.names[at]
            is_believed = meaning.where == "anywhere" or (meaning.where == "omics" and is_omics)
            if not is_believed and folded(name) not in in_sheet:
                continue
            # batch_1, batch_2, batch_3 and so on are features, as are lipids from PC30 up.
            if _DIGIT.search(name) and meaning.role == "technical" and numbered[meaning] > 2:
                continue
            if meaning.topic == "origin" and _DIGIT.search(name):
                numbers = {_number_in(table.names[other]) for other in found}
                is_in_series = numbers >= set(range(1, _number_in(name)))
                if not is_in_series or numbered[meaning] > _MOST_COMPONENTS:
                    continue
            is_measured = namesakes is not None and namesakes.is_measured(at, meaning)
            if not is_measured and _cells_agree(meaning, table.texts(at), style):
                roles.move(at)
        if self._options.event:
            bare = fitting(design_names.BARE_ENDPOINTS, roles.words)
            statuses = [at for at in bare if len(set(table.texts(at))) <= MOST_STATUSES]
            for at in [*fitting(design_names.ENDPOINTS, roles.words), *statuses]:
                if free[at]:
                    roles.move(at)

    def read(self, label: str, labels: Labels, style: NumberStyle) -> tuple[Covariate, ...]:
        """Gives every annotation that has no part yet its part."""
        roles, options = self._roles, self._options
        missing, found = Markers.of(options.missing_values), []
        described = 0
        for name, texts in self._table.annotations.items():
            asked = name in self._asked
            if name in roles.parts and not asked:
                continue
            role = "asked" if asked else _role_by_name(name, texts, style)
            categorical = name in roles.categorical or name in self._table.nominal
            covariate = read_covariate(name, role, texts, style, missing, categorical)
            if useless := _why_useless(covariate, texts):
                if asked and useless != _CONSTANT:
                    raise InputError(
                        f"`covariates` lists {quoted(name)}, but that is {useless}.", "covariates"
                    )
                roles.assign(name, "left_out", useless)
                continue
            if name in roles.kept and not asked and matching(name, self._table.names):
                continue
            reason = "listed in `covariates`" if asked else f"named as {role}"
            if spared := self._why_not_adjusted(covariate, label, labels):
                covariate, reason = replace(covariate, role="other"), spared
                described += 1
            if spared and described > _MOST_DESCRIBED:
                roles.assign(name, "left_out", f"past the first {_MOST_DESCRIBED} other columns")
                continue
            roles.assign(name, covariate.role, reason)
            found.append(covariate)
        return tuple(sorted(found, key=lambda one: (one.name.casefold(), one.name)))

    def _why_not_adjusted(self, covariate: Covariate, label: str, labels: Labels) -> str | None:
        role = covariate.role
        if role != "asked" and self._options.covariates:
            return "not listed in `covariates`"
        if role == "other":
            return "it may be a consequence of the label"
        meaning = meanings_of([covariate.name]).get(0)
        if role == "asked":
            is_technical = meaning is not None and meaning.role == "technical"
            return None if is_technical else _why_the_label(covariate, labels)
        known = ~np.isnan(covariate.values)
        has_it = np.bincount(labels.y, known).all() if labels.classes else known.mean() > 0.5
        if not has_it:
            return "a whole class, or most samples, lack it"
        if role == "technical":
            return None
        about = design_names.LABELS_ABOUT[meaning.topic if meaning else "age"]
        in_classes = fitting(about, as_words(labels.classes))
        if fits(about, label) or 2 * len(in_classes) > len(labels.classes):
            return "the label is about the same thing"
        return _why_the_label(covariate, labels)


_CONSTANT = "the same in every sample"


def _number_in(name: str) -> int:
    return int("".join(_DIGIT.findall(name)) or 0)


def _cells_agree(meaning: Meaning, texts: list[str], style: NumberStyle) -> bool:
    """An injection of saline is no order, and a run of 5.2 km no batch."""
    numbers = parse_column(texts, style)
    numbers = numbers[~np.isnan(numbers)]
    n_distinct, are_whole = len(np.unique(numbers)), not (numbers % 1).any()
    if meaning.topic == "order":
        return are_whole and n_distinct > _MOST_DOSES
    if meaning.numbers_are == "quantities" or meaning.topic == "date":
        return True
    return 2 * n_distinct <= len(texts) or (are_whole and meaning.where == "anywhere")


def _role_by_name(name: str, texts: list[str], style: NumberStyle) -> Role:
    if (meaning := meanings_of([name]).get(0)) and _cells_agree(meaning, texts, style):
        return meaning.role
    distinct = [text for text in dict.fromkeys(texts[:1000]) if text and text != "NA"]
    if not are_dates(name, distinct, parse_column(distinct, style)):
        return "other"
    if fits(design_names.BIRTH_DATES, name):
        return "demographic"
    return "other" if fits(design_names.CLINICAL_DATES, name) else "technical"


def _why_useless(covariate: Covariate, texts: list[str]) -> str | None:
    known = covariate.values[~np.isnan(covariate.values)]
    n_distinct = len(np.unique(known))
    if n_distinct < 2:
        return _CONSTANT
    if covariate.levels and text_identifies(n_distinct, len(known), len(texts)):
        return "text that differs in nearly every sample"
    if covariate.role != "other":
        return None
    if 2 * n_distinct > len(known) and named_as_identifiers([covariate.name]):
        return "named as an identifier"
    if is_free_text(covariate.levels, len(known), len(texts)):
        return "free text"
    if len(covariate.levels) > max(10, len(known) / 3):
        return "text with too many levels to compare"
    return None


def _why_the_label(covariate: Covariate, labels: Labels) -> str | None:
    """That every case is a man is a fault of the design; a column of the classes' names is none."""
    is_named_alike = set(map(folded, covariate.levels)) == set(map(folded, labels.classes))
    is_alike = is_named_alike or fits(LABEL_WORDS, covariate.name)
    if labels.classes and is_alike and is_one_to_one(covariate.values, labels.y):
        return "the label under another name"
    return None
