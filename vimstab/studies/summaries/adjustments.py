"""What a study did about its design, in a sentence."""

from vimstab.datasets.adjustment.covariates import usable
from vimstab.datasets.adjustment.replicates import LIKENESS
from vimstab.datasets.dataset import Dataset
from vimstab.wording import joined

_SCALED_BY = {"total": "each sample's total", "median_ratio": "median ratios"}


def adjustments(dataset: Dataset, study: str = "study") -> list[str]:
    """No sentence if nothing was done."""
    design, done = dataset.design, []
    if design.normalised != "none":
        done.append(f"scaled the counts by {_SCALED_BY[design.normalised]}")
    if covariates := usable(design.adjusted_for, design.n_subjects or dataset.n_samples):
        done.append(f"adjusted for {joined(list(dict.fromkeys(one.name for one in covariates)))}")
    if design.grouped_by == LIKENESS:
        done.append("kept together samples so alike that they are probably replicates")
    elif design.subjects is not None:
        done.append(f"kept together the samples that share their {design.grouped_by or 'group'}")
    if design.label_copies:
        verb = "repeats" if len(design.label_copies) == 1 else "repeat"
        done.append(f"left out {joined(design.label_copies)}, which only {verb} the label")
    return [f"The {study} {joined(done)}."] if done else []
