"""The rules by which an audit reaches its verdict, with the study's own numbers."""

from vimstab.agreement.significance.combining import LEVEL
from vimstab.studies.kinds.audit.result import Rule
from vimstab.studies.kinds.audit.trust import STRICT_LEVEL
from vimstab.studies.kinds.audit.verdict import NULL_AGREEMENT
from vimstab.studies.summaries.feature_table import STEADY


def rules(shortlist: int, target: float) -> list[Rule]:
    steady = f"in the top {shortlist} in at least {STEADY:.0%} of the subsamples"
    texts = {
        "predicts": "The 95% interval of the out-of-bag AUC (in regression R², in survival the "
        f"concordance) lies above chance, and it beats shuffled labels at p ≤ {LEVEL}.",
        "significant": f"q ≤ {LEVEL} against labels shuffled within the design, by a shift, a "
        "change of spread, missing cells, a product with another feature, or the forest's score.",
        "trusted": f"Significant and {steady}, and some feature has q ≤ {STRICT_LEVEL}.",
        "borderline": "Short of being significant, or of being trusted, by less than another seed "
        "could make up.",
        "confounded": "Significant if the covariates are ignored, and not otherwise.",
        "trusted_blocks": "Significant features correlated at ±0.8 or more with the best of them, "
        f"of which none is trusted alone, and one or another is {steady}.",
        "leads": "Significant, and steadily on the shortlist only by another measure.",
        "stable_but_spurious": f"By some measure the feature is {steady}, has p > {LEVEL} against "
        f"its own shuffles, and is in the top {shortlist} in at least half of the shuffles and "
        "more often than chance. It has none of the findings above.",
        "unconfirmed": f"The feature is {steady}, and has no other finding.",
        "measure": "MDG where features are many and alike, or samples are many and features more; "
        "otherwise MDA, or balanced MDA if the classes are unequal. A measure is biased if it has "
        "a spurious feature, or its rankings of shuffled labels agree at a Kuncheva index above "
        f"{NULL_AGREEMENT}.",
        "trees_needed": f"The size at which Kuncheva's index between runs reaches {target:g}, "
        "measured up to the audit's own forests and forecast beyond.",
        "more_trees_would_help": f"Kuncheva's index between the audit's runs is under {target:g}.",
        "more_samples_would_help": "The overlap of the shortlist with that of a new cohort of this "
        "size is forecast to be under the replication's target, or samples are too few to tell.",
    }
    return [Rule(name=name, rule=text) for name, text in texts.items()]
