"""A panel in words."""

from collections.abc import Sequence

from vimstab.studies.kinds.panel.result import Panel
from vimstab.studies.summaries.performance import CHANCE, METRIC_NAMES
from vimstab.wording import counted, first_few

_METRICS = {
    "auc": "AUC is the chance that a sample of a class gets more votes for it than one outside it",
    "r_squared": "R² is the share of the label's variance that is predicted",
    "concordance": "Concordance is the chance that the earlier of two events had the higher risk",
}


def sentences(panel: Panel, names: Sequence[str]) -> list[str]:
    """`names` are the members', as readers know them."""
    meaning = f"{_METRICS[panel.metric]}; guessing gives {CHANCE[panel.metric]:g}."
    if not panel.beats_chance:
        said = [
            "No panel is shown to predict the label: on samples that had no part in the choice, "
            f"panels reach {panel.in_words()}. Do not rely on the features listed.",
        ]
    else:
        size, steady = len(names), sum(member.frequency >= 0.5 for member in panel.members)
        said = [
            f"A panel of {counted(size, 'feature')} does about as well as any larger one that "
            f"was tried: {first_few(names)}.",
            f"In new samples from the same population, expect {panel.in_words()}. Each sample was "
            "predicted by a panel that was chosen without it.",
        ]
        if steady < size:
            said.append(
                f"{size - steady} of the {size} were chosen in under half of the folds, so other "
                "features may do as well in their place."
            )
    whole = panel.curve[-1]
    if whole.value is not None and panel.value_ci and whole.value > panel.value_ci[1]:
        said.append(
            f"All {whole.size:,} features together do better: their "
            f"{METRIC_NAMES[panel.metric]} is {whole.value:.2f}."
        )
    return [*said, meaning]
