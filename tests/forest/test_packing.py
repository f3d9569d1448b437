"""Codes at two bits a cell give what bytes give, wherever they are used."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.forest.grown import GrownTree, cells_of, make_dataset, packed
from vimstab.datasets import encoding
from vimstab.datasets.dataset import build_dataset
from vimstab.datasets.encoding import Genotypes, encode
from vimstab.datasets.packing import PackedCodes
from vimstab.datasets.store import load, serialise
from vimstab.forest import Streams, grow, measures_for, prepare, resolve_params
from vimstab.forest.kernels import workspace

SEEDS = st.integers(0, 2**32)


@pytest.fixture(autouse=True)
def small_tables_are_packed(monkeypatch):
    monkeypatch.setattr(encoding, "_FEWEST_PACKED_CELLS", 0)


def random_calls(rng, n_snps, n):
    """Some SNPs lack a genotype, and some have no gap or nothing else."""
    shares = rng.dirichlet([0.3] * 4, n_snps)
    return np.array([rng.choice(4, n, p=own) for own in shares], np.uint8)


@given(SEEDS, st.integers(1, 600))
def test_genotypes_are_encoded_as_their_numbers_would_be(seed, n):
    calls = random_calls(np.random.default_rng(seed), 9, n)
    cells = np.where(calls == 3, np.nan, calls)
    direct = encode([Genotypes(calls[:4]), Genotypes(calls[4:])], 9, n)
    for columns in direct, encode([cells], 9, n):
        assert isinstance(columns.codes, PackedCodes) == (n >= 128)
        np.testing.assert_array_equal(columns.decode(np.arange(9)), cells)
        assert columns.missing.tolist() == (calls == 3).sum(axis=1).tolist()
        assert columns.n_values.tolist() == [len(set(snp) - {3}) for snp in calls.tolist()]


def test_a_late_column_of_many_values_unpacks_the_earlier_ones():
    cells = np.array([np.arange(300) % 3, np.arange(300) % 2, np.arange(300)])
    columns = encode(np.split(cells, 3), 3, 300)
    assert columns.codes.dtype == np.uint16
    np.testing.assert_array_equal(columns.codes, cells)


@pytest.mark.parametrize(
    "index",
    [
        3,
        slice(1, 5, 2),
        np.array([4, 0, 4]),
        np.arange(6) > 2,
        np.array([], int),
        (2, 7),
        (slice(None), np.array([9, 1])),
        (np.array([4, 0]), slice(None, None, 3)),
        (np.array([4, 0]), np.array([9, 1])),
        np.ix_([5, 1], [0, 7, 199]),
    ],
)
def test_packed_codes_are_indexed_as_an_array_is(index):
    cells = np.random.default_rng(0).integers(4, size=(6, 200))
    assert encode([cells], 6, 200).codes[index].tolist() == cells[index].tolist()


def test_a_packed_dataset_is_stored_and_ordered_and_filled_without_a_copy(tmp_path):
    calls = random_calls(np.random.default_rng(0), 40, 1000)
    names = [f"rs{99 - at}" for at in range(40)]
    dataset = build_dataset(names, [Genotypes(calls)], np.arange(1000) % 2, "ab")
    (tmp_path / "snps").write_bytes(b"".join(serialise(dataset)))
    loaded = load(tmp_path / "snps")
    assert (tmp_path / "snps").stat().st_size < calls.size * 0.45
    np.testing.assert_array_equal(cells_of(loaded).T, np.where(calls == 3, np.nan, calls)[::-1])
    training = prepare(loaded, np.arange(500), features=np.arange(1, 40))
    assert training.n_filled == (calls[:-1, :500] == 3).sum()
    assert training.columns.codes.words is loaded.columns.codes.words


@settings(max_examples=40)
@given(SEEDS, st.integers(20, 900), st.sampled_from([0, 1, 2, 5]), st.booleans())
def test_a_forest_has_the_same_bits_on_either_storage(seed, n, n_classes, whole):
    rng = np.random.default_rng(seed)
    X = random_calls(rng, 12, n).T.astype(float)
    X[:, 0], X[:, 1] = np.arange(n) % 4, np.arange(n) % 2 * 2
    X[:, 2:][X[:, 2:] == 3] = np.nan
    y = (X[:, 0] + 2 * rng.normal(size=n)).argsort().argsort()
    events = rng.random(n) < 0.7 if n_classes == 1 else None
    y = y * n_classes // n if n_classes > 1 else y
    dataset = packed(make_dataset(X, y, [0], regression=not n_classes, events=events))
    plain = replace(dataset, columns=dataset.columns._replace(codes=dataset.columns.codes[:]))
    params = resolve_params(dataset, 7, outputs={*measures_for(dataset.outcome), "oob"})
    some = {} if whole else {"held_out": np.arange(0, n, 5), "features": np.arange(11)}
    first, second = (
        grow(prepare(one, **some), params, Streams.derive(seed), 0, 4) for one in (dataset, plain)
    )
    assert first.to_bytes() == second.to_bytes()
    if n_classes > 1 and n > 100:
        assert workspace.BITS in GrownTree(dataset, params, seed).routes
