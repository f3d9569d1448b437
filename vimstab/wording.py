"""Users' own text inside messages, kept short."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

_LONGEST = 60
_RANK = re.compile(r"(?:([a-z])|D_\d+)__(.*)")
_KINGDOMS = {"root", "bacteria", "archaea", "eukaryota", "eukarya", "fungi", "viruses"}
_UNNAMED = re.compile(
    r"_*|na|none|other|sp\.?|(un(classified|cultured|identified|assigned|known)|metagenome)"
    r"([ _](bacterium|organism))?",
    re.IGNORECASE,
)


def quoted(text: str) -> str:
    return repr(text if len(text) <= _LONGEST else text[:_LONGEST] + "…")


def first_few(texts: Iterable[str], most: int = 10, separator: str = ", ") -> str:
    """As in "a, b and 3 more"."""
    remaining = iter(texts)
    shown = separator.join(islice(remaining, most))
    more = sum(1 for _ in remaining)
    return f"{shown} and {more:,} more" if more else shown


def joined(words: Sequence[str], most: int = 10) -> str:
    """As in "a, b and c"."""
    if 1 < len(words) <= most:
        return f"{', '.join(words[:-1])} and {words[-1]}"
    return first_few(words, most)


def listed(texts: Iterable[str], most: int = 10) -> str:
    return first_few(map(quoted, texts), most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def could_be_lineage(text: str) -> bool:
    return ";" in text or "|" in text or ".p__" in text


def short_name(name: str) -> str:
    """A taxonomic lineage as its last named rank. Any other name is returned as it is."""
    if not could_be_lineage(name):
        return name
    parts = [part.strip() for part in re.split(r"[;|]|\.(?=[a-z]__)", name)]
    parts = [re.sub(r"\(\d+\)$", "", part) for part in parts]  # mothur's confidences
    if not _RANK.fullmatch(parts[0]) and parts[0].lower() not in _KINGDOMS:
        return name
    ranks = [(m[1], m[2]) if (m := _RANK.fullmatch(part)) else (None, part) for part in parts]
    named = [(rank, taxon) for rank, taxon in ranks if not _UNNAMED.fullmatch(taxon)]
    if not named:
        return name
    rank, taxon = named[-1]
    # Greengenes gives a species its epithet alone.
    if rank == "s" and taxon[0].islower() and len(named) > 1 and named[-2][0] == "g":
        return f"{named[-2][1]} {taxon}"
    return taxon
