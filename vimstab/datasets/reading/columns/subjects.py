"""Which samples come from one subject."""

import numpy as np

from vimstab.datasets.labels import Labels, first_seen_codes
from vimstab.datasets.reading.columns import design_names
from vimstab.datasets.reading.columns.cell_text import MISSING, folded
from vimstab.datasets.reading.columns.roles import Roles
from vimstab.datasets.reading.names import as_words, fitting
from vimstab.errors import InputError
from vimstab.wording import quoted

_FEWEST_SUBJECTS = 3
#: PLINK's FID often holds a population, not a family.
_LARGEST_FAMILIES = 10


def read_subjects(roles: Roles, group: str) -> np.ndarray:
    table = roles.table
    texts = table.annotations[group]
    for sample, text in enumerate(texts):
        if text in MISSING:
            raise InputError(
                f"The sample in {table.sample_place(sample)} has no {quoted(group)}. With `group`, "
                "every sample needs one.",
                "group",
            )
    codes = first_seen_codes(texts)
    if codes.max() == 0:
        raise InputError(
            f"Every sample has the same {quoted(group)}, so `group` separates none.", "group"
        )
    return codes


def find_subjects(roles: Roles, labels: Labels) -> tuple[str | None, np.ndarray | None]:
    """A column named as the subject, whose values repeat. Of several, the widest grouping."""
    table, free = roles.table, roles.free()
    busy = {name for name, part in roles.parts.items() if part["role"] != "identifier"}
    names = [name for name in table.annotations if name not in busy]
    named = fitting(design_names.SUBJECTS_IN_SHEETS, as_words(names))
    found: list[tuple[str, list[str], int | None]] = [
        (names[at], table.annotations[names[at]], None) for at in named
    ]
    variables = [at for at in fitting(design_names.SUBJECTS, roles.words) if free[at]]
    found += [(table.names[at], table.texts(at), at) for at in variables[:10]]
    groupings = []
    for name, texts, variable in found:
        # A sample whose subject is not given stands alone.
        codes = first_seen_codes(at if text in MISSING else text for at, text in enumerate(texts))
        fewest = max(_FEWEST_SUBJECTS, len(labels.classes) + 1)
        if folded(name) == "fid":
            fewest = max(fewest, len(texts) // _LARGEST_FAMILIES)
        if len(set(texts) - MISSING) >= fewest and codes.max() + 1 < len(texts):
            groupings.append((int(codes.max()), name, codes, variable))
    if not groupings:
        return None, None
    _, name, codes, variable = min(groupings, key=lambda grouping: grouping[:2])
    for *_, other in groupings:
        if other is not None and other != variable:
            roles.leave_out([other], f"the samples are grouped by {quoted(name)} instead")
    name = name if variable is None else roles.move(variable)
    roles.assign(name, "group", "named as the subject, and its values repeat")
    return name, codes
