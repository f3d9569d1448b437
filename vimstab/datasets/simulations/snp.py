"""SNPs in linkage disequilibrium, after Nicodemus 2011, Figures 2 and 3.

A block's haplotypes are points on a circle, and each of its SNPs has the minor allele on one arc.
The arcs of a block nearly coincide, so its SNPs nearly agree. A chromosome keeps its point from
one block of a gene to the next unless it recombines. Genes are independent.
"""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from vimstab.datasets.simulations.case_control import (
    MAX_FEATURES,
    CaseControlModel,
    Drawn,
    OddsRatio,
)

MinorFrequency = Annotated[float, Field(ge=0.001, le=0.5)]
Share = Annotated[float, Field(ge=0, le=1)]

# A sample's r² scatters about the population's, so the latter keeps this far inside each bound.
_MARGIN = 0.6


class _Block(NamedTuple):
    role: Literal["plain", "isolated", "causal"]
    gene: int
    arc_starts: np.ndarray
    arc_lengths: np.ndarray


class SnpModel(CaseControlModel):
    """Counts of the minor allele, with one SNP that stands alone and one, in a block, that acts."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"model": "snp", "seed": 1, "odds_ratio": 1}]}
    )

    model: Literal["snp"] = "snp"
    snps: int = Field(199, ge=5, le=MAX_FEATURES)
    genes: int = Field(5, ge=1, le=10_000)
    odds_ratio: OddsRatio = Field(2, description="Of the causal SNP, recessive; 1 is the null.")
    causal_frequency: MinorFrequency = 0.3
    causal_block: int = Field(26, ge=1, le=200, description="SNPs in the causal SNP's block.")
    block_r2: Share = Field(0.88, description="About the lowest r² within a block.")
    max_block: int = Field(16, ge=3, le=200, description="SNPs in any other block, at most.")
    min_frequency: MinorFrequency = Field(0.05, description="Of other blocks' minor alleles.")
    recombination: Share = Field(0.3, description="Its chance between neighbouring blocks.")
    isolated_frequency: MinorFrequency = 0.41
    isolated_r2: Share = Field(0.21, description="About the isolated SNP's highest r².")

    @property
    def n_features(self) -> int:
        return self.snps

    @model_validator(mode="after")
    def _leaves_room_for_every_gene(self) -> Self:
        needed = self.causal_block + 1 + 2 * self.genes
        if self.snps < needed:
            raise ValueError(
                f"snps must be at least {needed} to hold causal_block, the isolated SNP and two "
                "more in each gene"
            )
        return self

    def draw(self, population: np.random.Generator, people: np.random.Generator) -> Drawn:
        blocks = list(self._lay_out(population))
        owners = [block for block in blocks for _ in block.arc_starts]
        names = [
            f"gene{block.gene}_snp{number:0{len(str(self.snps))}}"
            for number, block in enumerate(owners, 1)
        ]
        roles = list(zip(names, (block.role for block in owners), strict=True))
        linked = [name for name, role in roles if role == "causal"]
        truth = {
            "causal": [] if self.odds_ratio == 1 else [linked[len(linked) // 2]],
            "block": linked,
            "isolated": next(name for name, role in roles if role == "isolated"),
        }
        return Drawn(names, self._genotypes(blocks, people), truth)

    def _lay_out(self, rng: np.random.Generator) -> Iterator[_Block]:
        """The isolated SNP lies amid the first gene, and the causal block opens the last."""
        plain = self.snps - self.causal_block - 1
        for gene in range(1, self.genes + 1):
            if gene == self.genes:
                block = self._block(
                    "causal", gene, self.causal_block, 0, self.causal_frequency, rng
                )
                middle = self.causal_block // 2
                block.arc_starts[middle], block.arc_lengths[middle] = 0, self.causal_frequency
                yield block
            sizes = self._block_sizes((plain + gene - 1) // self.genes, rng)
            for position, size in enumerate(sizes):
                frequency = rng.uniform(self.min_frequency, 0.5)
                yield self._block("plain", gene, size, rng.uniform(0, 0.25), frequency, rng)
                if gene == 1 and position == (len(sizes) - 1) // 2:
                    yield _Block("isolated", gene, np.zeros(1), np.array([self.isolated_frequency]))

    def _block_sizes(self, snps: int, rng: np.random.Generator) -> list[int]:
        """At least two SNPs each, so that only the isolated SNP stands alone."""
        sizes = []
        while snps > self.max_block:
            sizes.append(min(int(rng.integers(2, self.max_block + 1)), snps - 2))
            snps -= sizes[-1]
        return [*sizes, snps]

    def _block(
        self,
        role: Literal["plain", "causal"],
        gene: int,
        size: int,
        start: float,
        frequency: float,
        rng: np.random.Generator,
    ) -> _Block:
        # Arcs of length q that differ over a length δ have r = 1 − δ / (2q(1 − q)).
        slack = _MARGIN * (1 - self.block_r2**0.5) * frequency * (1 - frequency)
        starts, stops = rng.uniform(-slack / 2, slack / 2, (2, size))
        return _Block(role, gene, start + starts, frequency + stops - starts)

    def _genotypes(self, blocks: list[_Block], rng: np.random.Generator) -> Iterator[np.ndarray]:
        shape = (2, self.n_samples)
        gene, previous = 0, np.zeros(shape)
        for block in blocks:
            if block.role == "causal":
                points = self._causal_points(rng)
            else:
                isolated = block.role == "isolated"
                kept = (_MARGIN * self.isolated_r2) ** 0.5 if isolated else 1 - self.recombination
                inherits = rng.random(shape) < (kept if block.gene == gene else 0)
                points = np.where(inherits, previous, rng.random(shape))
            if block.role != "isolated":
                gene, previous = block.gene, points
            offsets = points - block.arc_starts[:, None, None]
            offsets -= np.floor(offsets)
            yield (offsets < block.arc_lengths[:, None, None]).sum(axis=1)

    def _causal_points(self, rng: np.random.Generator) -> np.ndarray:
        """Hardy-Weinberg equilibrium, but for the cases' odds of two minor alleles."""
        q = self.causal_frequency
        odds = q * q / (1 - q * q) * np.repeat([self.odds_ratio, 1], [self.cases, self.controls])
        both = rng.random(self.n_samples) < odds / (1 + odds)
        one = rng.random(self.n_samples) < 2 * q / (1 + q)
        within = rng.random((2, self.n_samples))
        return np.where([both | one, both], q * within, q + (1 - q) * within)
