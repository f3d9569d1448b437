"""Grow part of a forest and return its sums."""

import time
from collections.abc import Callable

import numpy as np

from vimstab.forest.kernels.bagging import new_sampler
from vimstab.forest.kernels.binning import new_conditioning
from vimstab.forest.kernels.concordance import new_risks
from vimstab.forest.kernels.entry import Workspace, grow_trees
from vimstab.forest.kernels.tally import NOT_WANTED, Tally
from vimstab.forest.kernels.workspace import Data, new_search, new_tree, new_walks
from vimstab.forest.params import ForestParams, Streams, derive_key
from vimstab.forest.sums import Layout, Sums, limbs_for
from vimstab.forest.training import Training
from vimstab.jit import read_only

_SECONDS_BETWEEN_CALLS = 0.1
# Enough work for the first call to finish most small forests, and little enough to stay prompt.
_FIRST_CALL_CELLS = 5_000_000


def grow(
    training: Training,
    params: ForestParams,
    streams: Streams,
    start: int,
    stop: int,
    on_trees: Callable[[int], object] | None = None,
) -> Sums:
    """Trees `start` up to `stop`. `on_trees` hears of each batch of them, and may raise to stop."""
    layout, tally, forests = set_up(training, params, streams, stop - start)
    count = _FIRST_CALL_CELLS // (training.n_samples * (params.mtry + 10)) + 1
    done = start
    while done < stop:
        count, began = min(count, stop - done), time.perf_counter()
        for workspace, keys in forests:
            grow_trees(workspace, keys, done, done + count)
        done += count
        spent = time.perf_counter() - began
        if on_trees:
            on_trees(count)
        count = int(count * min(_SECONDS_BETWEEN_CALLS / max(spent, 1e-6), 16)) + 1
    used = np.flatnonzero(tally.total_rows >= 0)
    features = used if training.features is None else training.features[used]
    voters = np.concatenate(
        [training.rows[: tally.votes_out_of_bag * training.n_samples], training.held_out]
    )
    totals = tally.totals[tally.total_rows[used]]
    return Sums(layout, stop - start, features, totals, tally.votes[voters])


def set_up(
    training: Training, params: ForestParams, streams: Streams, n_trees: int
) -> tuple[Layout, Tally, list[tuple[Workspace, tuple[int, ...]]]]:
    """The kernel's arguments for the forest and, where `air` needs one, for its shadowed twin."""
    layout = _layout(training, params)
    tally = _new_tally(training, params, layout, n_trees)
    data = _data(training, params)
    forests = []
    if params.outputs != {"air"} or tally.n_held_out:
        forests.append((_workspace(data, training, params, tally), _kernel_keys(streams)))
    if "air" in params.outputs:
        forests.append(_shadow_forest(data, training, params, tally, layout, streams))
    return layout, tally, forests


def _workspace(data: Data, training: Training, params: ForestParams, tally: Tally) -> Workspace:
    n_rows, conditional = training.n_samples, tally.conditional != NOT_WANTED
    return Workspace(
        data,
        new_sampler(training, params),
        new_search(data, n_rows),
        new_tree(data, n_rows),
        new_walks(data, n_rows, conditional),
        new_conditioning(data, n_rows, conditional),
        new_risks(data, n_rows),
        tally,
    )


def _kernel_keys(streams: Streams) -> tuple[int, ...]:
    return tuple(np.array(streams, np.uint64).view(np.int64).tolist())


def _layout(training: Training, params: ForestParams) -> Layout:
    response, task = training.response, training.outcome.task
    columns, width = params.columns(training.outcome)
    return Layout(
        n_features=training.n_features,
        n_classes=response.n_classes,
        outputs=sorted(params.outputs),
        columns=columns,
        width=width,
        gain_unit=response.gain_unit,
        loss_unit=response.loss_unit,
        limbs=limbs_for(task),
        survival=task == "survival",
        n_held_out=len(training.held_out),
        reach=response.reach,
        prediction_unit=response.prediction_unit,
        origin=response.origin,
    )


def _new_tally(training: Training, params: ForestParams, layout: Layout, n_trees: int) -> Tally:
    response, n_features = training.response, len(training.spans)
    has_votes = "oob" in params.outputs or layout.n_held_out > 0
    votes = np.zeros((has_votes * len(response.codes), 1 + (response.n_classes or 3)), np.int64)
    votes[:, 0] = response.codes[: len(votes)]
    most_used = min(n_features, 2 * n_trees * training.n_samples)
    return Tally(
        total_rows=np.full(n_features, -1, np.int32),
        n_used=np.zeros(1, np.int64),
        totals=np.empty((most_used, layout.width), np.int64),
        width=layout.width,
        n_real=n_features,
        uses=layout.columns["uses"],
        gain=layout.columns["mdg"],
        mda=layout.columns.get("mda", NOT_WANTED),
        conditional=layout.columns.get("mda_conditional", NOT_WANTED),
        by_class=layout.columns.get("mda_by_class", NOT_WANTED),
        balanced=layout.columns.get("mda_balanced", NOT_WANTED),
        limbs=(layout.limbs[0], layout.limbs[1]),
        gain_scale=response.gain_scale,
        loss_scale=response.loss_scale,
        value_scale=1 / response.reach,
        votes=votes,
        vote_width=votes.shape[1],
        votes_out_of_bag="oob" in params.outputs,
        held_out=training.held_out.astype(np.int32),
        n_held_out=layout.n_held_out,
    )


def _data(training: Training, params: ForestParams) -> Data:
    columns, spans, response = training.columns, training.spans, training.response
    return Data(
        codes=read_only(columns.codes),
        values=read_only(columns.values),
        offsets=read_only(columns.offsets),
        spans=spans,
        response=response.codes,
        stride=columns.codes.shape[1],
        n_features=len(spans),
        criterion=response.criterion,
        n_classes=response.n_classes,
        n_event_times=response.n_event_times,
        has_levels=bool(spans.min() < 0),
        mtry=min(params.mtry, len(spans)),
        nodesize=params.nodesize,
    )


def _shadow_forest(
    data: Data,
    training: Training,
    params: ForestParams,
    tally: Tally,
    layout: Layout,
    streams: Streams,
) -> tuple[Workspace, tuple[int, ...]]:
    """Each feature again after the last, with the rows shuffled (Nembrini et al. 2018)."""
    own = Streams(*(derive_key(key, "air") for key in streams))
    donors = np.arange(data.stride)
    donors[training.rows] = np.random.default_rng(own.permutation).permutation(training.rows)
    codes = np.empty((2, *data.codes.shape), data.codes.dtype)
    codes[0] = data.codes
    np.take(data.codes, donors, axis=1, out=codes[1], mode="clip")
    data = data._replace(
        codes=read_only(codes.reshape(-1, data.stride)),
        offsets=read_only(np.tile(data.offsets[:-1], 2)),
        spans=np.tile(data.spans, 2),
        n_features=2 * data.n_features,
    )
    unwanted = dict.fromkeys(["uses", "mda", "conditional"], NOT_WANTED)
    tally = tally._replace(
        gain=layout.columns["air"], votes_out_of_bag=False, n_held_out=0, **unwanted
    )
    return _workspace(data, training, params, tally), _kernel_keys(own)
