"""Finding the columns that a caller names."""

import difflib
import re
from collections.abc import Sequence
from itertools import product

import polars as pl

from vimstab.datasets.reading import conventions
from vimstab.datasets.reading.columns.cell_text import folded, tidy
from vimstab.errors import InputError
from vimstab.wording import listed, quoted

_PUNCTUATION = re.compile(r"[-_.#]")
_MOST_SHOWN = 50
_MOST_PAIRED = 1000
_MOST_COMPARED = 30_000


def matching(wanted: str, names: Sequence[str]) -> list[int]:
    """Exact matches; failing those, whatever the case and spaces; then whatever the punctuation."""
    wanted = tidy(wanted)
    if wanted in names:
        return [at for at, name in enumerate(names) if name == wanted]
    key = folded(wanted)
    keys = [folded(name) for name in names]
    if key not in keys:
        key, keys = _PUNCTUATION.sub("", key), [_PUNCTUATION.sub("", other) for other in keys]
    return [at for at, other in enumerate(keys) if other == key] if key else []


def as_words(names: Sequence[str]) -> pl.Series:
    """Lower-case words between single spaces, so that one pattern fits PlateID and plate_id."""
    spaced = pl.Series(names, dtype=pl.String).str.replace_all("([a-z])([A-Z])", "${1} ${2}")
    return spaced.str.to_lowercase().str.replace_all(r"[^\p{L}\p{N}]+", " ").str.strip_chars()


def fitting(pattern: str, words: pl.Series) -> list[int]:
    """The positions of the names that the pattern fits whole. Polars takes a million at once."""
    return words.str.contains(f"^(?:{pattern})$").arg_true().to_list()


def best_fitting(patterns: Sequence[str], names: Sequence[str]) -> list[int]:
    """The positions of the names that fit the first pattern that any fits."""
    words = as_words(names)
    return next(filter(None, (fitting(pattern, words) for pattern in patterns)), [])


def fits(pattern: str, name: str) -> bool:
    return bool(fitting(pattern, as_words([name])))


def choose_quantity(titles: list[str], wanted: str | None) -> int:
    """Of blocks of columns, the position of the one in `values`, or else of the usual one."""
    if wanted:
        words = as_words([wanted, *titles]).to_list()
        chosen = matching(words[0], words[1:]) or [
            at for at, own in enumerate(words[1:]) if words[0] in own
        ]
    else:
        chosen = [0] if len(titles) == 1 else best_fitting(conventions.USUAL_VALUES, titles)
    if len(chosen) != 1:
        asked = f"`values` is {quoted(wanted)}, but the" if wanted else "The"
        raise InputError(
            f"{asked} samples' columns come in these blocks: {listed(titles, 20)}. Name the one to "
            "read in `values`.",
            "values",
            titles,
        )
    return chosen[0]


def says_none(entries: Sequence[str], names: Sequence[str]) -> bool:
    """Whether an option is the word none, and not a column of that name."""
    return [folded(entry) for entry in entries] == ["none"] and entries[0] not in names


def find_names(wanted: str, names: Sequence[str], option: str, noun: str = "column") -> list[int]:
    found = matching(wanted, names)
    if not found:
        raise no_such_name(wanted, names, option, noun)
    if len({names[at] for at in found}) > 1:
        spellings = listed(dict.fromkeys(names[at] for at in found))
        raise InputError(
            f"`{option}` could mean any of {spellings}. Spell it exactly.",
            option,
            dict.fromkeys(names[at] for at in found),
        )
    return found


def find_listed(entries: Sequence[str], names: Sequence[str], option: str) -> set[int]:
    """An entry is a name or, if no name matches the whole of it, names between commas."""
    if not entries:
        return set()
    alike: dict[str, list[int]] = {}
    for at, name in enumerate(names):
        alike.setdefault(folded(name), []).append(at)
    found: set[int] = set()
    for entry in entries:
        is_one = "," not in entry or folded(entry) in alike
        for part in filter(None, map(tidy, [entry] if is_one else entry.split(","))):
            candidates = alike.get(folded(part), range(len(names)))
            hits = find_names(part, [names[at] for at in candidates], option)
            found.update(candidates[hit] for hit in hits)
    return found


def nearest(wanted: str, names: list[str]) -> list[str]:
    if len(names) > _MOST_COMPARED:  # labels stand near one end
        names = names[: _MOST_COMPARED // 2] + names[-_MOST_COMPARED // 2 :]
    by_key = {folded(name[:100]): name for name in names}
    return [by_key[key] for key in difflib.get_close_matches(folded(wanted[:100]), by_key, n=3)]


def nearest_pair(these: Sequence[str], those: Sequence[str]) -> tuple[str, str] | None:
    """Among the first of each."""
    pairs = product(filter(None, these[:5]), filter(None, those[:_MOST_PAIRED]))

    def likeness(pair: tuple[str, str]) -> float:
        return difflib.SequenceMatcher(None, folded(pair[0][-100:]), folded(pair[1][-100:])).ratio()

    return max(pairs, key=likeness, default=None)


def no_such_name(
    wanted: str, names: Sequence[str], option: str, noun: str = "column"
) -> InputError:
    named = [name for name in dict.fromkeys(names) if name]
    if suggestions := nearest(wanted, named):
        hint = f"Did you mean {listed(suggestions)}?"
    elif len(named) <= _MOST_SHOWN:
        hint = f"The {noun}s are {listed(named, _MOST_SHOWN)}."
    else:
        hint = f"The {noun}s begin with {listed(named[:6])} and end with {listed(named[-3:])}."
    if not wanted.isascii():
        hint += " If letters look garbled, name the file's `encoding`."
    return InputError(
        f"`{option}` is {quoted(wanted)}, but there is no such {noun}. {hint}",
        option,
        dict.fromkeys([*suggestions, *named]),
    )
