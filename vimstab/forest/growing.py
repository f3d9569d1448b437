"""Grow part of a forest and return its sums."""

import math
import time
from collections.abc import Callable

import numpy as np

from vimstab.datasets.encoding import Columns
from vimstab.datasets.packing import LINE_WORDS, WORD_SAMPLES, PackedCodes
from vimstab.forest.kernels.bagging import new_sampler
from vimstab.forest.kernels.binning import new_conditioning
from vimstab.forest.kernels.concordance import new_risks
from vimstab.forest.kernels.entry import Workspace, grow_trees
from vimstab.forest.kernels.row_sets import new_row_sets
from vimstab.forest.kernels.tally import NOT_WANTED, Tally
from vimstab.forest.kernels.workspace import (
    GROUP,
    LOG_RANK,
    SCREEN_LANES,
    Data,
    new_search,
    new_tree,
    new_walks,
)
from vimstab.forest.params import ForestParams, Streams, derive_key
from vimstab.forest.shadows import with_shadows
from vimstab.forest.sums import Layout, Sums, limbs_for
from vimstab.forest.training import Training
from vimstab.jit import read_only

_SECONDS_BETWEEN_CALLS = 0.1
# Enough work for the first call to finish most small forests, and little enough to stay prompt.
_FIRST_CALL_CELLS = 5_000_000
# Codes any larger do not stay in a core's own cache beside all else that it reads.
_CACHE_BYTES = 1 << 18
_MOST_SCREENED_VALUES = 4096


def grow(
    training: Training,
    params: ForestParams,
    streams: Streams,
    start: int,
    stop: int,
    on_trees: Callable[[int], object] | None = None,
    deadline: float = math.inf,
) -> Sums:
    """Trees `start` up to `stop`. `on_trees` hears of each batch of them, and may raise to stop.

    No batch but the first starts after `deadline`, by `time.perf_counter`: see `Sums.n_trees`.
    """
    layout, tally, forests = set_up(training, params, streams, stop - start)
    count = _FIRST_CALL_CELLS // (training.n_samples * (params.mtry + 10)) + 1
    done = start
    while done < stop and (done == start or time.perf_counter() < deadline):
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
    return Sums(layout, done - start, features, totals, tally.votes[voters])


def set_up(
    training: Training, params: ForestParams, streams: Streams, n_trees: int
) -> tuple[Layout, Tally, list[tuple[Workspace, tuple[int, ...]]]]:
    """The kernel's arguments for the forest and, where `air` needs one, for its shadowed twin."""
    layout = _layout(training, params)
    tally = _new_tally(training, params, layout, n_trees)
    data = _data(training, params, training.columns, training.spans)
    forests = []
    if params.outputs != {"air"} or tally.n_held_out:
        forests.append((_workspace(data, training, params, tally), _kernel_keys(streams)))
    if "air" in params.outputs:
        forests.append(_shadow_forest(training, params, tally, layout, streams))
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
        new_row_sets(data, n_rows, conditional or tally.mda != NOT_WANTED),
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


def _data(training: Training, params: ForestParams, columns: Columns, spans: np.ndarray) -> Data:
    response, codes = training.response, columns.codes
    cells, packing = (
        (codes.words, read_only(codes.keys)) if isinstance(codes, PackedCodes) else (codes, None)
    )
    line_rows = 64 // cells.itemsize if packing is None else LINE_WORDS * WORD_SAMPLES
    is_short = codes.shape[1] <= 8 * line_rows or packing is not None
    is_uncached = len(spans) * cells[0].nbytes > _CACHE_BYTES
    sample = np.sort(np.abs(spans[:: len(spans) // 256 + 1]))
    screens = (
        response.criterion != LOG_RANK
        and packing is None
        and 4 * np.count_nonzero(spans < 0) <= len(spans)
        and max(spans.max(), -spans.min()) <= _MOST_SCREENED_VALUES
    )
    return Data(
        codes=read_only(cells),
        packing=packing,
        values=read_only(columns.values),
        offsets=read_only(columns.offsets),
        spans=spans,
        response=response.codes,
        stride=cells.shape[1],
        n_rows=codes.shape[1],
        line_shift=line_rows.bit_length() - 1,
        n_features=len(spans),
        criterion=response.criterion,
        n_classes=response.n_classes,
        n_event_times=response.n_event_times,
        has_levels=bool(spans.min() < 0),
        mtry=min(params.mtry, len(spans)),
        nodesize=params.nodesize,
        lookahead=(SCREEN_LANES if screens else 2 * GROUP) if is_short and is_uncached else 0,
        screened_span=max(int(sample[-1 - len(sample) // SCREEN_LANES]), 1) if screens else 0,
        mean_span=int(sample.sum()) // len(sample),
    )


def _shadow_forest(
    training: Training, params: ForestParams, tally: Tally, layout: Layout, streams: Streams
) -> tuple[Workspace, tuple[int, ...]]:
    own = Streams(*(derive_key(key, "air") for key in streams))
    columns = with_shadows(training.columns, training.rows, own.permutation)
    data = _data(training, params, columns, np.tile(training.spans, 2))
    tally = tally._replace(
        uses=NOT_WANTED,
        gain=layout.columns["air"],
        mda=NOT_WANTED,
        conditional=NOT_WANTED,
        votes_out_of_bag=False,
        n_held_out=0,
    )
    return _workspace(data, training, params, tally), _kernel_keys(own)
