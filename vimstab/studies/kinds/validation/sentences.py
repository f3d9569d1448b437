"""A validation in words."""

from collections.abc import Mapping

from vimstab.studies.kinds.validation.result import Validation
from vimstab.studies.summaries.performance import CHANCE
from vimstab.wording import counted, first_few


def sentences(found: Validation, between_datasets: bool, shown: Mapping[str, str]) -> list[str]:
    """`shown` gives features their display names."""

    def named(features: list[str]) -> str:
        return first_few(shown.get(name, name) for name in features)

    k, passed = found.k, len(found.replicated)
    carried, shared = passed + len(found.failed), round(found.overlap * found.k)
    which = f": {named(found.replicated)}." if passed else "."
    chance = f"lists drawn at random would share {found.chance * k:.1f}"
    if between_datasets:
        there = f"the {found.cohorts[0].n_validation:,} validation samples"
        said = [
            f"Of the top {k} features, {passed or 'none'} replicated in {there}, being "
            f"significant there in the same direction{which}",
            f"The two datasets' top {k} have {shared} in common; {chance}.",
            f"A forest from the first dataset predicts the second with {found.in_words()}.",
        ]
    else:
        said = [
            f"With each of {counted(len(found.cohorts), 'cohort')} left out in turn, "
            f"{counted(carried, 'feature')} made the others' top {k} at least half of the time. Of "
            f"these, {passed or 'none'} replicated in most of the cohorts left out, being "
            f"significant there in the same direction{which}",
            f"A cohort's own top {k} has on average {shared} in common with the others'; {chance}.",
            f"A forest from the other cohorts predicts one with, on average, {found.in_words()}.",
        ]
    if not found.beats_chance:
        said.append(f"That is not shown to beat guessing, which gives {CHANCE[found.metric]:g}.")
    if found.failed:
        said.append("A feature that failed is not disproved: a small cohort misses weak effects.")
    if found.absent:
        said.append(
            f"{counted(len(found.absent), 'feature')} could not be checked, for lack of values "
            f"under the same name. The best of them first: {named(found.absent)}."
        )
    return said
