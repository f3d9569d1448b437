"""Our figures beside those of Nicodemus 2011."""

import numpy as np
from scipy.stats import spearmanr

from .experiments import Json
from .findings import MEASURES, Findings, Table, feature, features, truth

#: The letter's Table 1, for X1 to X5: per cent of subsamples in MDG's top 5 and 10, then MDA's.
_ALWAYS = (100, 100, 100, 100)
_TABLE_1 = {
    0.5: [_ALWAYS, _ALWAYS, _ALWAYS, _ALWAYS, (38, 90, 15, 62)],
    0.05: [_ALWAYS, _ALWAYS, _ALWAYS, (57, 98, 100, 100), (8, 73, 11, 77)],
    0.01: [_ALWAYS, (85, 96, 100, 100), (1, 4, 16, 59), (0, 0, 0, 0), (0, 0, 0, 0)],
}


def _rank(row: Json) -> str:
    return f"{row['rank_median']:g} ({row['rank_min']:g} to {row['rank_max']:g})"


def _frequency_bias(study: Json, measure: str) -> str:
    known = truth(study)
    nulls = [name for name in known["frequencies"] if name not in known["causal"]]
    scores = [feature(study, measure, name)["score"] for name in nulls]
    return f"{spearmanr([known['frequencies'][name] for name in nulls], scores).statistic:.2f}"


def claims(findings: Findings) -> Table:
    varied = findings.subsample("binary-varied-frequencies")
    null, alternative = findings.subsample("snp-null"), findings.subsample("snp-causal")
    replicates, isolated = findings.replicates, truth(null)["isolated"]
    causal = [feature(alternative, m, truth(alternative)["causal"][0]) for m in MEASURES]
    p_values = np.quantile(replicates["result"]["chi2_p_values"][isolated], [0, 0.25, 0.5, 0.75, 1])
    return [
        ["figure", "Nicodemus, MDA", "ours, MDA", "Nicodemus, MDG", "ours, MDG"],
        *(
            [what, theirs[0], ours[0], theirs[1], ours[1]]
            for what, theirs, ours in [
                (
                    "Null predictors: Spearman of score with category frequency",
                    ("none seen", "strong"),
                    [_frequency_bias(varied, m) for m in MEASURES],
                ),
                (
                    "Null SNPs: the isolated SNP's median rank (range)",
                    ("not given", "1 (1 to 2)"),
                    [_rank(feature(null, m, isolated)) for m in MEASURES],
                ),
                (
                    "Its share of first ranks over fresh draws",
                    ("at most 4%", "58%"),
                    [
                        f"{feature(replicates, m, isolated)['first_rank_share']:.0%}"
                        for m in MEASURES
                    ],
                ),
                (
                    "The largest share of any SNP",
                    ("4%", "58%"),
                    [f"{features(replicates, m)['first_rank_share'].max():.0%}" for m in MEASURES],
                ),
                (
                    "Quartiles of the isolated SNP's χ² p-value, with the extremes",
                    ("0.0071, 0.28, 0.52, 0.81, 1.0", "the same"),
                    [", ".join(f"{p:.2g}" for p in p_values), "the same"],
                ),
                (
                    "Causal SNP in its block: median rank (range)",
                    ("19 (6 to 35)", "101.5 (60 to 138)"),
                    [_rank(row) for row in causal],
                ),
                (
                    "Its share of top 10s and top 20s",
                    ("18%, 60%", "0%, 0%"),
                    [f"{r['top_10_frequency']:.0%}, {r['top_20_frequency']:.0%}" for r in causal],
                ),
            ]
        ),
    ]


def _cell(percentages: tuple[float, ...]) -> str:
    return "{:.0f}, {:.0f} / {:.0f}, {:.0f}".format(*percentages)


def _ours(study: Json, name: str) -> str:
    rows = [feature(study, measure, name) for measure in ("mdg", "mda")]
    return _cell(tuple(100 * row[f"top_{k}_frequency"] for row in rows for k in (5, 10)))


def table_1(findings: Findings) -> Table:
    rows = [
        [
            "predictor (odds ratio)",
            "frequency",
            "Nicodemus",
            "ours, nulls as rare",
            "ours, nulls at 0.5",
        ]
    ]
    for frequency, printed in _TABLE_1.items():
        readings = [f"binary-{which}-at-{frequency}" for which in ("all", "signals")]
        studies = [
            findings.subsample("binary-equal-frequencies" if frequency == 0.5 else reading)
            for reading in readings
        ]
        rows += [
            [
                f"{name} ({ratio:g})",
                str(frequency),
                _cell(theirs),
                *(_ours(s, name) for s in studies),
            ]
            for (name, ratio), theirs in zip(
                truth(studies[0])["odds_ratios"].items(), printed, strict=True
            )
        ]
    return rows
