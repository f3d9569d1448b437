"""Our figures beside the claims of Wang, Yang & Luo 2016."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from statistics import median

from vimstab.agreement.indices import INDICES

from .experiments import Json
from .findings import MEASURES, Findings, Table, contrast, curve, intrinsic, is_wide

_LARGEST = 50_000


def _count(outcomes: Iterable[bool]) -> str:
    outcomes = list(outcomes)
    return f"{sum(outcomes)} of {len(outcomes)}"


def _spread(values: Iterable[float]) -> str:
    values = list(values)
    return f"{median(values):.3f} ({min(values):.3f} to {max(values):.3f})" if values else "none"


def _test(findings: Findings, *wanted: str | None) -> str:
    fields = "datasets", "indicator", "measure", "index", "method"
    test = next(t for t in findings.correlations["tests"] if tuple(map(t.get, fields)) == wanted)
    if test["estimate"] is None:
        return "undefined"
    return f"{test['estimate']:.2f} (p = {test['p_value']:.2g})"


def _less_stable(study: Json, measure: str) -> bool:
    """Whether the other source's Kuncheva index is below the intrinsic one beyond doubt."""
    found = contrast(study, measure)
    return bool(found["differ"]) and found["difference"] > 0


def claims(findings: Findings) -> Table:
    plain, ntree, mtry, folds = (
        list(findings.wang(design).values())
        for design in ("intrinsic", "ntree-sweep", "mtry-sweep", "data-perturbation")
    )

    def sweeps(measure: str) -> list[list[float]]:
        return [list(curve(study, "ntree", measure).values()) for study in ntree]

    def at_largest(measure: str) -> list[float]:
        curves = (curve(study, "ntree", measure) for study in ntree)
        return [each[_LARGEST] for each in curves if _LARGEST in each]

    def mtry_ranges(measure: str, wide: bool, least: int = 1) -> str:
        curves = [curve(study, "mtry", measure) for study in mtry if is_wide(study) == wide]
        means = [[mean for value, mean in each.items() if value >= least] for each in curves]
        return _spread(max(each) - min(each) for each in means)

    def tested(datasets: str, indicator: str, method: str = "spearman") -> Callable[[str], str]:
        return lambda measure: _test(findings, datasets, indicator, measure, "kuncheva", method)

    def gap(studies: list[Json]) -> Callable[[str], str]:
        return lambda measure: (
            f"{_count(_less_stable(study, measure) for study in studies)}; "
            f"{_spread(contrast(study, measure)['difference'] for study in studies)}"
        )

    gaps = "Datasets where that is clear; the gap"
    figures: list[tuple[str, str, Callable[[str], str]]] = [
        (
            "Stability rises with ntree",
            "Datasets where no step lowers it by over 0.01",
            lambda m: _count(all(b > a - 0.01 for a, b in pairwise(each)) for each in sweeps(m)),
        ),
        ("", "Its rise over the sweep", lambda m: _spread(s[-1] - s[0] for s in sweeps(m))),
        ("It is short of 1 at 50,000 trees", "Its value there", lambda m: _spread(at_largest(m))),
        (
            "mtry matters little",
            "Its range over mtry, narrow data",
            lambda m: mtry_ranges(m, False),
        ),
        ("", "The same, wide data", lambda m: mtry_ranges(m, True)),
        ("", "The same without mtry 1", lambda m: mtry_ranges(m, True, least=2)),
        (
            "Gene data is least stable",
            "Wide data at 20,000 trees",
            lambda m: _spread(intrinsic(study, m) for study in plain if is_wide(study)),
        ),
        ("", "Narrow data", lambda m: _spread(intrinsic(s, m) for s in plain if not is_wide(s))),
        ("It falls with features/samples", "Spearman", tested("all", "features_per_sample")),
        ("", "Pearson", tested("all", "features_per_sample", "pearson")),
        ("It does not follow the classes", "Spearman", tested("all", "classes")),
        ("", "Pearson", tested("all", "classes", "pearson")),
        ("It falls with features in narrow data", "Spearman", tested("narrow", "features")),
        ("It does not follow samples there", "Spearman", tested("narrow", "samples")),
        ("In wide data neither is clear", "Spearman, features", tested("wide", "features")),
        ("", "Spearman, samples", tested("wide", "samples")),
        ("It follows out-of-bag accuracy", "Spearman", tested("all", "oob_accuracy")),
        ("Folds unsettle more than chance", gaps, gap(folds)),
        ("So does a change of ntree", gaps, gap(ntree)),
        ("So, mostly, does a change of mtry", gaps, gap(mtry)),
    ]
    return [
        ["Wang's claim", "our figure", "MDA", "MDG"],
        *([claim, what, *map(figure, MEASURES)] for claim, what, figure in figures),
        [
            "Features fall as samples rise: −0.63 (p = 0.0038)",
            "Spearman",
            _test(findings, "all", "features", None, "samples", "spearman"),
            "the same",
        ],
    ]


def indices(findings: Findings) -> Table:
    rows = [["dataset", "samples × features", "accuracy", *INDICES]]
    for name, study in findings.wang("intrinsic").items():
        dataset, accuracy = study["dataset"], study["result"]["oob"]["accuracy"]
        rows.append(
            [
                name,
                f"{dataset['n_samples']:,} × {dataset['n_features']:,}",
                "regression" if accuracy is None else f"{accuracy:.2f}",
                *(
                    " / ".join(f"{intrinsic(study, m, index):.3f}" for m in MEASURES)
                    for index in INDICES
                ),
            ]
        )
    return rows
