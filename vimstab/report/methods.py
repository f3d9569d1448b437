"""A paragraph for a paper's methods section, and the works that it cites."""

from vimstab.forest import MEASURES
from vimstab.report.display import term
from vimstab.report.provenance import DatasetDescription
from vimstab.report.selection import depth_indices
from vimstab.report.study import FinishedStudy
from vimstab.studies.result import Result
from vimstab.studies.spec import StudySpec
from vimstab.studies.stored import CorrelationsResult
from vimstab.wording import joined

# By the name that a sentence cites each with.
_REFERENCES = {
    "Breiman": "Breiman L. Random forests. Machine Learning 2001; 45:5–32.",
    "Ein-Dor": "Ein-Dor L, Zuk O, Domany E. Thousands of samples are needed to generate a robust "
    "gene list for predicting outcome in cancer. PNAS 2006; 103:5923–5928.",
    "Janitza": "Janitza S, Strobl C, Boulesteix AL. An AUC-based permutation variable importance "
    "measure for random forests. BMC Bioinformatics 2013; 14:119.",
    "Kuncheva": "Kuncheva LI. A stability index for feature selection. In: Artificial "
    "Intelligence and Applications, 2007.",
    "Meng": "Meng YA, Yu Y, Cupples LA, Farrer LA, Lunetta KL. Performance of random forest when "
    "SNPs are in linkage disequilibrium. BMC Bioinformatics 2009; 10:78.",
    "Nembrini": "Nembrini S, König IR, Wright MN. The revival of the Gini importance? "
    "Bioinformatics 2018; 34:3711–3718.",
    "Nicodemus": "Nicodemus KK. On the stability and ranking of predictors from random forest "
    "variable importance measures. Briefings in Bioinformatics 2011; 12:369–373.",
    "Strobl": "Strobl C, Boulesteix AL, Kneib T, Augustin T, Zeileis A. Conditional variable "
    "importance for random forests. BMC Bioinformatics 2008; 9:307.",
    "Wang": "Wang H, Yang F, Luo Z. An experimental study of the intrinsic stability of random "
    "forest variable importance measures. BMC Bioinformatics 2016; 17:60.",
}
_SCALINGS = {"total": "each sample's total", "median_ratio": "each sample's median ratio"}
_LOSSES = {
    "classification": "decrease in out-of-bag accuracy",
    "regression": "rise in out-of-bag error",
    "survival": "decrease in out-of-bag concordance (Harrell's C)",
}


def methods(study: FinishedStudy) -> str:
    version, seed = study.provenance.versions["vimstab"], study.provenance.seed
    sentences = [
        "The stability of random-forest (Breiman 2001) importance rankings was assessed with "
        f"vimstab {version}{'' if seed is None else f' (seed {seed})'}, following Wang et al. "
        "(2016) and Nicodemus (2011)."
    ]
    if study.spec and study.dataset:
        sentences += _data(study.dataset)
        if study.spec.normalise in _SCALINGS:
            sentences.append(f"Counts were scaled by {_SCALINGS[study.spec.normalise]}.")
        sentences.append(study.spec.methods())
        sentences += _forest(study.spec, study.dataset, study.result)
        sentences += _indices(study.spec, study.dataset, study.result)
    if isinstance(study.result, CorrelationsResult):
        points = study.result.points
        sentences.append(
            f"For {len({point.study_id for point in points})} datasets, the mean agreement "
            "between forests on the same data was tested against the number of features, samples "
            "and classes, features per sample and out-of-bag accuracy, by Spearman's and "
            "Pearson's correlation. P-values were not adjusted for the number of tests."
        )
    return " ".join(sentences)


def references(paragraph: str) -> list[str]:
    return [reference for author, reference in _REFERENCES.items() if author in paragraph]


def _data(dataset: DatasetDescription) -> list[str]:
    subjects = f" from {dataset.n_groups:,} subjects" if dataset.n_groups else ""
    outcome = {
        "classification": f"in {len(dataset.classes)} classes",
        "regression": "with a numeric outcome",
        "survival": f"with a follow-up time, which ended in the event for {dataset.n_events}",
    }[dataset.task]
    sentences = [
        f"The data had {dataset.n_features:,} features and {dataset.n_samples:,} "
        f"samples{subjects} {outcome}."
    ]
    if dataset.n_missing:
        sentences.append(
            f"Missing cells ({dataset.n_missing:,}) were filled with the median or commonest "
            "level of each forest's own samples, without regard to the outcome."
        )
    return sentences


def _forest(spec: StudySpec, dataset: DatasetDescription, result: Result) -> list[str]:
    forest = spec.forest
    drawn = "subjects" if dataset.n_groups else "samples"
    bag = f"{drawn} drawn {'with' if forest.replace else 'without'} replacement"
    if forest.balance:
        bag += ", equally from each class"
    mtry_varies = any("mtry" in row.setting for row in result.stability)
    mtry = "" if mtry_varies else f"mtry = {forest.mtry} and "
    measures = joined([MEASURES[name].description for name in spec.measures])
    measures = measures.replace("decrease in out-of-bag accuracy", _LOSSES[dataset.task])
    splits = ""
    if dataset.task == "survival":
        measures = measures.replace("mean decrease in node impurity", "splits' log-rank statistic")
        splits = " They were split by the log-rank statistic."
    return [
        f"Trees were grown on {bag}, with {mtry}nodesize = {forest.nodesize}.{splits}",
        f"Importance was measured as {measures}.",
    ]


def _indices(spec: StudySpec, dataset: DatasetDescription, result: Result) -> list[str]:
    present = depth_indices(row.index for row in result.stability)
    named = [term(index) for index in present if index != "mard"]
    if not named:
        return []
    depth = min(spec.top_k, dataset.n_features)
    return [
        f"Rankings were compared over their top {depth:,} features by the {joined(named)} "
        "indices, with tied features sharing their places, and scores by their mean absolute "
        "relative difference (MARD). Intervals of agreement are 95% jackknife intervals."
    ]
