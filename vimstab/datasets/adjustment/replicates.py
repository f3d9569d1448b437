"""Samples that are far closer to each other than to the rest, and so count as one subject."""

import numpy as np

from vimstab.datasets.dataset import Dataset
from vimstab.datasets.ranks import centred_ranks

#: Stands where a column's name would in `grouped_by`.
LIKENESS = "likeness of the samples"

_FEWEST_FEATURES, _MOST_FEATURES = 15, 2_000
_MOST_SAMPLES, _MOST_REPLICATES = 5_000, 12
#: The squared distance to the furthest replicate, over that to the next sample, is below this.
_GAP = 0.8
#: That gap is so many times the next three together, which a smooth cloud seldom shows.
_GAP_OVER_NEXT = 3
#: Replicates are either a design, with this share of the samples in them, or near copies.
_DESIGN_SHARE, _COPY_GAP = 0.25, 0.1


def grouped_by_likeness(dataset: Dataset) -> np.ndarray | None:
    """Each sample's subject, or None if no samples are replicates."""
    spans = dataset.columns.n_values
    varying = np.flatnonzero(spans > 1)
    # Among few features, and few-valued ones most of all, unrelated samples are often alike.
    few = len(varying) < _FEWEST_FEATURES or np.log2(spans[varying]).sum() < 4 * _FEWEST_FEATURES
    if few or not 8 <= dataset.n_samples <= _MOST_SAMPLES:
        return None
    nearest, distances = _neighbours(dataset, varying)
    labels = dataset.outcome.codes()
    cliques = _cliques(nearest, distances, labels)
    firsts = np.arange(dataset.n_samples)
    if sum(map(len, cliques)) >= _DESIGN_SHARE * dataset.n_samples:
        # The clear cases show how close replicates are, which finds the rest.
        edges = [distances[one, len(own) - 2 : len(own)] for own in cliques for one in own]
        close = distances <= np.sqrt(np.median(edges, axis=0).prod())
        close &= (labels[nearest] == labels[:, None]) & ~close[:, -1:]
        for _ in range(_MOST_REPLICATES):
            firsts = np.minimum(firsts, np.where(close, firsts[nearest], len(firsts)).min(axis=1))
    else:
        cliques = {clique: gap for clique, gap in cliques.items() if gap < _COPY_GAP}
    if not cliques:
        return None
    for clique in cliques:
        firsts[np.isin(firsts, firsts[list(clique)])] = firsts[list(clique)].min()
    return np.unique(firsts, return_inverse=True)[1].astype(np.int32)


def _neighbours(dataset: Dataset, varying: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's nearest others, and the squared distances to them between ranks."""
    n = dataset.n_samples
    most = int(np.clip(4e9 / n**2, 200, _MOST_FEATURES))
    # Whole numbers, so the order in which BLAS adds them cannot matter.
    ranks = centred_ranks(dataset.columns, varying[:: -(-len(varying) // most)])
    lengths = (ranks * ranks).sum(axis=0)
    count = min(_MOST_REPLICATES + 3, n - 1)
    nearest, distances = np.empty((n, count), np.int64), np.empty((n, count))
    for start in range(0, n, 256):
        rows = np.arange(start, min(start + 256, n))
        squares = lengths[rows, None] + lengths - 2 * (ranks[:, rows].T @ ranks)
        squares[rows - start, rows] = np.inf
        # The sample's number settles ties, as partitioning would not on every processor.
        keys = np.partition(squares * n + np.arange(n), count - 1, axis=1)[:, :count]
        distances[rows], nearest[rows] = np.divmod(np.sort(keys, axis=1), n)
    return nearest, distances + 1


def _cliques(
    nearest: np.ndarray, distances: np.ndarray, labels: np.ndarray
) -> dict[frozenset[int], float]:
    """Sets whose members each see the others, and then a gap; with the least clear of the gaps."""
    gaps = distances[:, :-4] / distances[:, 1:-3]
    clear = (gaps < _GAP) & (gaps < (distances[:, 1:-3] / distances[:, 4:]) ** _GAP_OVER_NEXT)
    seen: dict[frozenset[int], list[float]] = {}
    for sample in np.flatnonzero(clear.any(axis=1)).tolist():
        last = int(np.where(clear[sample], gaps[sample], 1).argmin())
        members = frozenset([sample, *nearest[sample, : last + 1].tolist()])
        seen.setdefault(members, []).append(gaps[sample, last])
    sizes = np.bincount(labels)

    def is_one_subject(members: frozenset[int]) -> bool:
        own = set(labels[list(members)].tolist())
        # A whole class that stands apart is a finding. Equal numbers or times are no class.
        return len(own) == 1 and (
            len(members) < sizes[own.pop()] or len(sizes) > _MOST_REPLICATES // 2
        )

    return {
        members: max(own_gaps)
        for members, own_gaps in seen.items()
        if len(own_gaps) == len(members) and is_one_subject(members)
    }
