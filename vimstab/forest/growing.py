"""Grow part of a forest and return its sums."""

import time
from collections.abc import Callable

import numpy as np

from vimstab.forest.kernels.bagging import new_sampler
from vimstab.forest.kernels.conditional import new_conditioning
from vimstab.forest.kernels.entry import Workspace, grow_trees
from vimstab.forest.kernels.tally import NOT_WANTED, Tally
from vimstab.forest.kernels.workspace import Data, new_search, new_tree, new_walks
from vimstab.forest.params import ForestParams, Streams, derive_key
from vimstab.forest.response import Response, encode_response
from vimstab.forest.sums import Layout, Sums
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
    features = np.flatnonzero(tally.total_rows >= 0)
    votes = tally.votes[training.rows] if tally.vote_width else tally.votes
    return Sums(layout, stop - start, features, tally.totals[tally.total_rows[features]], votes)


def set_up(
    training: Training, params: ForestParams, streams: Streams, n_trees: int
) -> tuple[Layout, Tally, list[tuple[Workspace, tuple[int, ...]]]]:
    """The kernel's arguments for the forest and, where `air` needs one, for its shadowed twin."""
    response = encode_response(training.outcome, training.rows)
    layout = _layout(training, params, response)
    tally = _new_tally(training, params, layout, response, n_trees)
    data = _data(training, params, response)
    forests = []
    if params.outputs != {"air"}:
        forests.append((_workspace(data, training, params, tally), _kernel_keys(streams)))
    if "air" in params.outputs:
        forests.append(_shadow_forest(data, training, params, tally, layout, streams))
    return layout, tally, forests


def _workspace(data: Data, training: Training, params: ForestParams, tally: Tally) -> Workspace:
    n_rows, conditional = training.n_samples, tally.conditional != NOT_WANTED
    return (
        data,
        new_sampler(training, params),
        new_search(data, n_rows),
        new_tree(data, n_rows),
        new_walks(data, n_rows, conditional),
        new_conditioning(data, n_rows, conditional),
        tally,
    )


def _kernel_keys(streams: Streams) -> tuple[int, ...]:
    return tuple(np.array(streams, np.uint64).view(np.int64).tolist())


def _layout(training: Training, params: ForestParams, response: Response) -> Layout:
    columns, width = params.columns(response.n_classes)
    loss_unit = (response.step * response.reach) ** 2
    gain_unit = loss_unit * 2.0 ** training.n_samples.bit_length()
    return Layout(
        len(training.categorical),
        response.n_classes,
        sorted(params.outputs),
        columns,
        width,
        gain_unit,
        loss_unit,
    )


def _new_tally(
    training: Training, params: ForestParams, layout: Layout, response: Response, n_trees: int
) -> Tally:
    votes = np.zeros((0, 0), np.int64)
    if "oob" in params.outputs:
        votes = np.zeros((len(response.codes), 1 + (response.n_classes or 3)), np.int64)
        votes[:, 0] = response.codes if response.n_classes else 0
    most_used = min(layout.n_features, 2 * n_trees * training.n_samples)
    names = "uses", "mdg", "mda", "mda_conditional", "mda_by_class"
    uses, gain, mda, conditional, by_class = (layout.columns.get(n, NOT_WANTED) for n in names)
    return Tally(
        total_rows=np.full(layout.n_features, -1, np.int32),
        n_used=np.zeros(1, np.int64),
        totals=np.empty((most_used, layout.width), np.int64),
        width=layout.width,
        n_real=layout.n_features,
        uses=uses,
        gain=gain,
        mda=mda,
        conditional=conditional,
        by_class=by_class,
        gain_scale=response.reach**-2 / 2.0 ** training.n_samples.bit_length(),
        loss_scale=response.reach**-2,
        error_scale=1 / response.reach,
        votes=votes,
        vote_width=votes.shape[1],
    )


def _data(training: Training, params: ForestParams, response: Response) -> Data:
    columns = training.columns
    spans = columns.n_values.astype(np.int32)
    # Two levels can be split in one way only, which is that of two numbers.
    unordered = training.categorical & (spans > 2)
    np.negative(spans, out=spans, where=unordered)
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
        has_levels=bool(unordered.any()),
        mtry=params.mtry,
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
    tally = tally._replace(gain=layout.columns["air"], **unwanted)
    return _workspace(data, training, params, tally), _kernel_keys(own)
