"""What defines a forest besides its data: its parameters and its random streams."""

import hashlib
import json
import secrets
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, NamedTuple

from vimstab.datasets.outcome import Outcome
from vimstab.forest.measures import MEASURES, Measure
from vimstab.forest.sums import limbs_for

#: "oob" is the out-of-bag predictions and their error; "mda_by_class" is MDA per class.
Output = Measure | Literal["oob", "mda_by_class"]

#: The integer sums of one forest cannot overflow below this.
MAX_TREES = 1_000_000


@dataclass(frozen=True)
class ForestParams:
    mtry: int
    nodesize: int
    replace: bool = True
    balance: bool = False
    #: What to compute. Asking for more never changes another output, but costs time and space.
    outputs: frozenset[Output] = frozenset({"mda", "mda_scaled", "mdg"})

    def draws(self, units: int) -> int:
        """How many of so many samples, or subjects, a bag takes."""
        return units if self.replace else -(-632 * units // 1000)

    @property
    def tallies(self) -> list[Measure]:
        """What each tree adds up for the outputs. MDG is free, and MDA comes with any by class."""
        wanted = {"mdg", *(MEASURES[name].tally for name in MEASURES if name in self.outputs)}
        if self.outputs & {"mda_by_class", "mda_balanced"}:
            wanted.add("mda")
        return ["mdg", *(name for name in MEASURES if name in wanted - {"mdg"})]

    def columns(self, outcome: Outcome) -> tuple[dict[str, int], int]:
        """Where each tally starts in a row of totals, and the row's width."""
        widths = {"uses": 1} | dict.fromkeys(self.tallies, sum(limbs_for(outcome.task)))
        if "mda_by_class" in self.outputs:
            widths["mda_by_class"] = len(outcome.classes)
        starts = list(accumulate(widths.values(), initial=0))
        return dict(zip(widths, starts, strict=False)), starts[-1]


def new_seed() -> int:
    """53 bits, which JSON clients keep whole."""
    return secrets.randbits(53)


def derive_key(seed: int, *path: int | str) -> int:
    """A 64-bit key for one use of a study's seed. Hashed, so near seeds share nothing."""
    words = [word if isinstance(word, str) else int(word) for word in (seed, *path)]
    digest = hashlib.blake2b(json.dumps(words).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little")


class Streams(NamedTuple):
    """Keys of a forest's three sources of randomness (Wang 2016, Fig. 1).

    Ties and absent levels are settled from the candidates' stream.
    """

    bagging: int
    candidates: int
    permutation: int

    @classmethod
    def derive(cls, seed: int, *path: int | str) -> Streams:
        return cls(*(derive_key(seed, *path, stream) for stream in cls._fields))
