from dataclasses import replace

import pytest

from tests.studies.making import resolved, signal_data
from vimstab.studies.estimate import estimate
from vimstab.studies.kinds.intrinsic import Intrinsic


@pytest.fixture
def estimate_with(monkeypatch):
    """The estimate for groups that are each a changed copy of an intrinsic study's."""
    dataset = signal_data(features=300)
    spec = resolved(dataset, "intrinsic")
    [group] = spec.plan(dataset).values()
    monkeypatch.setattr(Intrinsic, "pairs", lambda *_: 0)

    def of(*changes):
        groups = {str(at): replace(group, **change) for at, change in enumerate(changes)}
        monkeypatch.setattr(Intrinsic, "plan", lambda *_: groups)
        return estimate(spec, dataset)

    return of


def test_many_tiny_forests_cost_more_than_one_with_as_many_trees(estimate_with):
    many = estimate_with({"count": 100_000, "read_at": (1,)})
    one = estimate_with({"count": 1, "read_at": (100_000,)})
    assert many.trees == one.trees
    assert many.seconds > 5 * one.seconds
    assert many.memory_bytes > 100 * one.memory_bytes


def test_forests_that_are_not_kept_take_time_in_every_round_but_memory_in_one(estimate_with):
    kept, once, twice = (estimate_with({}, *[{"kept": False}] * n) for n in range(3))
    assert twice.seconds == pytest.approx(3 * kept.seconds)
    assert kept.memory_bytes < once.memory_bytes == twice.memory_bytes
    assert kept.result_bytes == twice.result_bytes


def test_forests_on_a_few_features_hold_less(estimate_with):
    few, every = (estimate_with({"count": 1000, "n_features": n}) for n in (10, None))
    assert few.result_bytes < every.result_bytes / 5
    assert every.memory_bytes - few.memory_bytes > every.result_bytes - few.result_bytes
