"""What a replication study says.

In the rows of `replication.measure`, the features table adds:

| column | meaning |
|---|---|
| replication_chance | the chance of being in a new cohort's top k |
| new_rank_low, new_rank_high | the range that holds its rank there 95% of the time |
"""

from pydantic import Field

from vimstab.studies.result import Interval, Record, Result


class OverlapAtSize(Record):
    n: int = Field(description="Samples in each of two cohorts that share none.")
    overlap: float
    ci: Interval
    measured: bool = Field(description="True for disjoint parts of the data; else a forecast.")


class Replication(Record):
    measure: str
    k: int = Field(description="The length of the shortlist.")
    n: int = Field(description="The samples in this cohort.")
    overlap: float = Field(
        description="The share of the top k expected in that of a new cohort of this size."
    )
    ci: Interval = Field(description="Holds the share in one new cohort 95% of the time.")
    chance: float = Field(description="The share that two lists drawn at random have in common.")
    curve: list[OverlapAtSize]
    target: float = Field(description="The overlap that is wanted.")
    samples_needed: int | None = Field(
        description="In each of two cohorts, to reach `target`; null if that is out of sight."
    )
    samples_needed_ci: tuple[int | None, int | None]


class ReplicationResult(Result):
    replication: Replication
    sentences: list[str]
