"""Finding identifiers inside what a tool has wrapped them in: a prefix, a suffix or a path."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from vimstab.datasets.reading import conventions

_VARYING = re.compile("|".join(conventions.RUN_MARKS))
_PROBES = 20
_MOST_BLOCKS = 40


class Block(NamedTuple):
    """Identifiers that share their decoration."""

    title: str
    #: The plain identifier inside each of them, where there is one.
    found: dict[str, str]
    #: All that have this decoration.
    members: frozenset[str]


def find_blocks(decorated: Iterable[str], plain: Iterable[str]) -> list[Block]:
    """Those that hold the most of the plain identifiers."""
    by_key = {_key(re.sub(conventions.RUN_FILE, "", id_.lower())): id_ for id_ in plain}
    by_key.pop("", None)
    whole = {id_: id_ for id_ in decorated if len(id_) < 1000}
    bare = {id_: _VARYING.sub("", id_) for id_ in whole}
    blocks = _blocks(whole, by_key)
    if bare != whole:  # on a tie, the same columns would be found twice
        others = _blocks(bare, by_key)
        blocks = others if _most(others) > _most(blocks) else blocks
    if _most(blocks) < len(by_key):
        loose = _as_whole_words(whole, by_key)
        blocks = loose if _most(loose) > _most(blocks) else blocks
    return [block for block in blocks if len(block.found) == _most(blocks)]


def _most(blocks: list[Block]) -> int:
    return max((len(block.found) for block in blocks), default=0)


def _key(text: str) -> str:
    """As long as the text, so that a place in one is a place in the other."""
    return re.sub(r"[\W_]", ".", "".join(letter.lower()[0] for letter in text))


def _blocks(texts: dict[str, str], by_key: dict[str, str]) -> list[Block]:
    keys = {id_: _key(text) for id_, text in texts.items()}
    probes = list(by_key)[:: len(by_key) // _PROBES + 1]
    affixes = Counter(
        (key[: match.start()], key[match.end() :])
        for probe in probes
        for key in keys.values()
        if probe in key
        for match in re.finditer(re.escape(probe), key)
    )
    blocks = []
    for (prefix, suffix), _ in affixes.most_common(_MOST_BLOCKS):
        cores = {
            id_: key[len(prefix) : len(key) - len(suffix)]
            for id_, key in keys.items()
            if key.startswith(prefix) and key.endswith(suffix)
        }
        found = {
            id_: by_key[core]
            for id_, core in cores.items()
            if core in by_key
            and not _splits_a_number(prefix, core)
            and not _splits_a_number(core, suffix)
        }
        if _is_convincing(found, len(cores), len(by_key)):
            text = texts[next(iter(found))]
            title = f"{text[: len(prefix)].strip()} {text[len(text) - len(suffix) :].strip()}"
            blocks.append(Block(title.strip(" ._-:"), found, frozenset(cores)))
    return blocks


def _as_whole_words(texts: Iterable[str], by_key: dict[str, str]) -> list[Block]:
    """Where the decoration differs from sample to sample, as in GSM12_liver3.CEL.

    Numbers are not looked for: dates and injections are numbers too.
    """
    found, members = {}, frozenset(texts)
    lengths = {key.count(".") + 1 for key in by_key}
    for id_ in texts:
        words = _key(id_).split(".")
        runs = {".".join(words[at : at + n]) for n in lengths for at in range(len(words))}
        inside = [run for run in runs if run in by_key and any(map(str.isalpha, run))]
        if len(inside) == 1:
            found[id_] = by_key[inside[0]]
    return [Block("", found, members)] if _is_convincing(found, len(members), len(by_key)) else []


def _splits_a_number(before: str, after: str) -> bool:
    """Sample 1 is not inside sample 12."""
    return before[-1:].isdigit() and after[:1].isdigit()


def _is_convincing(found: dict[str, str], n_members: int, n_plain: int) -> bool:
    if len(found) < 2 or len(set(found.values())) < len(found):
        return False
    # Features called gene_1, gene_2 and so on hold any list of numbers.
    if all(map(str.isdigit, found.values())):
        return len(found) >= 0.8 * max(n_members, n_plain)
    return 2 * len(found) >= min(n_members, n_plain)
