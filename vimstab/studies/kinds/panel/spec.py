from collections.abc import Sequence
from functools import partial
from typing import Literal, Self, cast

import numpy as np
from pydantic import Field

from vimstab.agreement.prediction import Performance
from vimstab.datasets.adjustment import adjusted
from vimstab.datasets.adjustment.centring import covariate_basis
from vimstab.datasets.dataset import Dataset
from vimstab.errors import InputError
from vimstab.forest import Streams, Training, prepare, resolve_params
from vimstab.studies.designs.forest_choice import default_nodesize
from vimstab.studies.designs.one_ranking import OneRanking
from vimstab.studies.designs.sampling import Sampler
from vimstab.studies.designs.sufficiency import shortfall
from vimstab.studies.kinds.panel.estimate import Estimator, by_sample, roc_curves, widened
from vimstab.studies.kinds.panel.folds import NestedFolds
from vimstab.studies.kinds.panel.result import Member, Panel, PanelResult, PanelSize
from vimstab.studies.kinds.panel.selection import best_features, panel_sizes, smallest_adequate
from vimstab.studies.kinds.panel.sentences import sentences
from vimstab.studies.kinds.panel.training import PanelData, panel_nodesize
from vimstab.studies.plan import ForestGroup, Grown, PlannedForest, Readoff, Round, RoundState
from vimstab.studies.result import Summary
from vimstab.studies.spec import Groups, Ntree
from vimstab.studies.summaries.adjustments import adjustments
from vimstab.studies.summaries.feature_table import score_matrix
from vimstab.studies.summaries.performance import performance_fields

#: With more subjects than this, one repeat of five folds is steady enough.
_MANY_SUBJECTS = 300


class PanelStudy(OneRanking):
    """The fewest features that predict about as well as any number, and how well that is.

    The first round ranks the features inside every fold. The second tries each fold's own best.
    """

    result_type = PanelResult

    kind: Literal["panel"] = "panel"
    max_size: int = Field(50, ge=1, le=500, description="The largest panel to try.")
    folds: int | None = Field(None, ge=3, le=20, description="10, or 5 for over 300 samples.")
    repeats: int | None = Field(None, ge=1, le=10, description="3, or 1 for over 300 samples.")
    panel_ntree: Ntree | None = Field(
        None, description="Trees in each forest on a panel: 300, or forest.ntree if that is fewer."
    )

    def resolve(self, dataset: Dataset) -> Self:
        if lacking := shortfall(dataset, subjects=20, each=5):
            raise InputError(
                "A panel study chooses features and tests them on other samples. "
                f"It needs {lacking}."
            )
        few = Sampler(dataset).count <= _MANY_SUBJECTS
        update = {
            "folds": self.folds or (10 if few else 5),
            "repeats": self.repeats or (3 if few else 1),
            "max_size": min(self.max_size, dataset.n_features),
        }
        spec = super().resolve(dataset).model_copy(update=update)
        if self.forest.nodesize is None:
            forest = spec.forest.model_copy(update={"nodesize": spec._usual_nodesize(dataset)})
            spec = spec.model_copy(update={"forest": forest})
        smallest = spec._smallest_training(dataset)
        if smallest <= cast(int, spec.forest.nodesize):
            raise InputError(
                f"An inner fold trains on only {smallest} samples, and nodes of "
                f"{spec.forest.nodesize} (forest.nodesize) are not split. Lower it, or add folds."
            )
        spec = spec.with_ntree(dataset, 20, self.runs + spec._folds(dataset).count)
        return spec.model_copy(update={"panel_ntree": self.panel_ntree or min(spec.ntree, 300)})

    def _folds(self, dataset: Dataset) -> NestedFolds:
        return NestedFolds(dataset, cast(int, self.folds), cast(int, self.repeats), self.drawn_seed)

    def _smallest_training(self, dataset: Dataset) -> int:
        folds = self._folds(dataset)
        return dataset.n_samples - max(map(len, map(folds.held_out, range(folds.count))))

    def _usual_nodesize(self, dataset: Dataset) -> int:
        room = max(self._smallest_training(dataset) // 2, dataset.outcome.default_nodesize)
        return min(default_nodesize(dataset), room)

    def methods(self) -> str:
        return (
            f"In {self.folds}-fold nested cross-validation (repeats: {self.repeats}), a forest of "
            f"{self.ntree:,} trees ranked the features within each training set, and forests of "
            f"{self.panel_ntree:,} trees on the best 1 to {self.max_size} predicted the samples "
            "held out. Inner folds chose the smallest size within one standard error of the best. "
            "We report the median repeat, and the panel that the same rule gives on all samples."
        )

    def plan(self, dataset: Dataset, state: RoundState | None = None) -> Groups:
        folds, runs, panel_data = self._folds(dataset), self.plan_whole(dataset), PanelData(dataset)

        def training(number: int, size: int) -> Training:
            held_out = folds.held_out(number)
            if state is None:
                return prepare(adjusted(dataset), held_out=held_out)
            return panel_data.training(np.sort(state["best"][number][:size]), held_out)

        def forest(size: int, number: int) -> PlannedForest:
            streams = Streams.derive(self.drawn_seed, "panel", size, number)
            return PlannedForest(
                {"size": size}, number + 1, partial(training, number, size), streams
            )

        if state is None:
            design = self.ranking_params(dataset), (self.ntree,), partial(forest, 0)
            return {"runs": runs, "rankings": ForestGroup(folds.count, *design, kept=False)}

        options = self.forest.model_dump(include={"nodesize", "replace", "balance"})
        if self.forest.nodesize == self._usual_nodesize(dataset):
            options["nodesize"] = panel_nodesize(dataset.n_samples)

        def panels(size: int) -> ForestGroup:
            params = resolve_params(dataset, **options, outputs=["mdg"], n_features=size)
            read_at = (cast(int, self.panel_ntree),)
            return ForestGroup(
                folds.count, params, read_at, partial(forest, size), kept=False, n_features=size
            )

        return {"runs": runs, **{f"best {size}": panels(size) for size in self._sizes}}

    def largest_plan(self, dataset: Dataset) -> Groups:
        return self.plan(dataset) | self.plan(dataset, {"best": []})

    @property
    def _sizes(self) -> list[int]:
        return panel_sizes(self.max_size)

    def end_round(self, dataset: Dataset, grown: Grown) -> Round | Summary:
        if grown.round.state is not None:
            return self.summarise(dataset, grown)
        data, folds, basis = adjusted(dataset), self._folds(dataset), covariate_basis(dataset)
        best = [
            best_features(
                data,
                ranking.scores.measure(self.ranked_by),
                self.max_size,
                np.delete(np.arange(dataset.n_samples), folds.held_out(number)),
                basis,
            )
            for number, ranking in enumerate(grown["rankings"])
        ]
        whole = Estimator(dataset, folds).of_one_size(_predictions(grown["rankings"]))
        return Round({"best": best, "all_features": list(whole)})

    def summarise(self, dataset: Dataset, grown: Grown) -> Summary:
        state, folds = cast(RoundState, grown.round.state), self._folds(dataset)
        estimator = Estimator(dataset, folds)
        by_size = [_predictions(grown[f"best {size}"]) for size in self._sizes]
        curve = {
            size: estimator.of_one_size(predictions)
            for size, predictions in zip(self._sizes, by_size, strict=True)
        }
        size = self._sizes[smallest_adequate(list(curve.values()))]
        curve.setdefault(dataset.n_features, Performance(*state["all_features"]))
        estimate, predictions = estimator.of_procedure(by_size)

        score = score_matrix(grown["runs"], self.ranked_by).mean(axis=0)
        everyone, basis = np.arange(dataset.n_samples), covariate_basis(dataset)
        chosen = best_features(adjusted(dataset), score, self.max_size, everyone, basis)[:size]
        in_folds = np.array([state["best"][number][:size] for number in folds.outer()])
        frequency = np.bincount(in_folds.ravel(), minlength=dataset.n_features) / len(in_folds)
        panel = Panel(
            **performance_fields(widened(estimate)),
            measure=self.ranked_by,
            features=[dataset.features[at] for at in chosen],
            members=[
                Member(feature=dataset.features[at], frequency=frequency[at]) for at in chosen
            ],
            curve=[
                PanelSize(size=size, **performance_fields(widened(point)))
                for size, point in curve.items()
            ],
            roc=roc_curves(dataset, predictions),
            predictions=by_sample(dataset, predictions),
        )
        names = [dataset.display_names.get(at, dataset.features[at]) for at in chosen]
        columns = {
            "in_panel": np.isin(np.arange(dataset.n_features), chosen),
            "panel_frequency": frequency,
        }
        said = [*sentences(panel, names), *adjustments(dataset)]
        return self.summary(dataset, grown["runs"], columns, panel=panel, sentences=said)


def _predictions(readoffs: Sequence[Readoff]) -> list[np.ndarray]:
    return [readoff.scores.held_out_predictions for readoff in readoffs]
