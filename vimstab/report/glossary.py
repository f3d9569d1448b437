"""The terms that a report uses, each explained where it first appears."""

import re
from collections.abc import Iterator

#: The term and its meaning, by a pattern that finds the term.
_TERMS = {
    r"\btrust(ed)?\b": "Trusted: linked to the label beyond chance, and keeps its place near the "
    "top of the list when some samples are left out.",
    r"\bsignificant\b": "Significant: its link to the label is stronger than chance gives.",
    r"\bborderline\b": "Borderline: so near the line that another run could decide otherwise.",
    r"\bconfounded\b": "Confounded: linked to the label only until a covariate is allowed for.",
    r"stable but spurious": "Stable but spurious: ranks high even when the labels are shuffled.",
    r"\bunconfirmed\b": "Unconfirmed: ranks high steadily, but was not shown to beat chance.",
    r"\breplicated\b": "Replicated: significant again in other samples, in the same direction.",
    r"\bnot a shift\b": "Not a shift: linked to the label in some other way than being simply "
    "higher or lower, such as by its spread.",
    r"(?<!the )\b(higher|lower) risk\b": "Higher or lower risk: what goes with higher values of "
    "the feature.",
    r"\bcovariates?\b": "Covariate: a fact about the samples that is no feature, such as batch or "
    "age.",
    r"\bAUC\b": "AUC: the chance that a sample of a class is scored above one of another: 0.5 is "
    "guessing, 1 is perfect.",
    r"\bconcordance\b": "Concordance: the share of pairs in which the sample given the higher risk"
    " had the event first: 0.5 is guessing, 1 is perfect.",
    r"(?-i:R²)": "R²: the share of the label's variation that is predicted: 0 is none, 1 is all.",
    r"out.of.bag": "Out of bag: judged on the samples that each tree was not grown on.",
    r"(?-i:\bEffect\b)": "Effect: the strength of a feature's link to the label, by ranks: 0 is "
    "none, and 1 or −1 is a perfect separation or order.",
    r"q-value": "q-value: the share of false findings to expect among the features that pass at "
    "this level.",
    r"p-value|\bp [=<≤]": "p-value: how often chance alone gives a link this strong.",
    r"\bMDA\b": "MDA: mean decrease in accuracy, or how much worse the forest predicts once a "
    "feature's values are scrambled.",
    r"scaled MDA": "Scaled MDA: MDA over its standard error.",
    r"balanced MDA": "Balanced MDA: MDA with every class counting equally, whatever its size.",
    r"conditional MDA": "Conditional MDA: MDA beyond what correlated features already give.",
    r"MDA per use": "MDA per use: MDA over only the trees that use the feature.",
    r"\bMDG\b": "MDG: how well the forest's splits on a feature sort the samples by their label. "
    "For classes, it is the mean decrease in Gini impurity.",
    r"(?-i:\bAIR\b)": "AIR: actual impurity reduction, which is MDG less what a scrambled copy of "
    "the feature gets.",
    r"between runs": "Run: one more forest on the same data, with other random numbers.",
    r"\bsubsamples?\b": "Subsample: the data with a few samples left out at random.",
    r"\bfolds?\b": "Fold: one of several parts of the samples, each held out in turn.",
    r"\bmtry\b": "mtry: the number of features that a tree tries at each split.",
    r"\bKuncheva\b": "Kuncheva index: the overlap of two top lists beyond chance: 1 is identical, "
    "0 is chance.",
    r"\bJaccard\b": "Jaccard index: the overlap of two top lists as a share of their union: 1 is "
    "identical.",
    r"\bSpearman\b": "Spearman: a correlation of ranks: 1 is the same order, 0 is chance.",
    r"\bMARD\b": "MARD: the mean relative difference of two sets of scores: 0 is identical, so "
    "lower is better.",
}


class Glossary:
    """For one page, whose parts it is shown in their order."""

    def __init__(self) -> None:
        self._explained: set[str] = set()

    def new_terms(self, html: str) -> Iterator[tuple[str, str]]:
        """The term and its meaning, for each in the text that has not been explained yet."""
        # A space for each tag, or a figure's labels would run together into one word.
        text = re.sub(r"<[^>]*>", " ", html)
        for pattern, entry in _TERMS.items():
            if pattern not in self._explained and re.search(pattern, text, re.IGNORECASE):
                self._explained.add(pattern)
                term, meaning = entry.split(": ", 1)
                # The text may explain the term itself.
                if not re.search(f"{term}( is the|, that is,) ", text, re.IGNORECASE):
                    yield term, meaning
