import secrets
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest

from tests.service.bench import Bench
from tests.service.processes import Postgres, Redis
from tests.service.stack import parts, serve
from vimstab.service.settings import Settings

STACKS = ["sqlite", "postgresql"]
SETTINGS = {
    "webhook_hosts": "127.0.0.1",
    "webhook_retry_seconds": "0.1,0.1",
    "max_file_bytes": 2_000_000,
    "max_features": 500,
    "sweep_seconds": 0.5,
    "unit_seconds": 0.5,
}
#: Hours of work, for tests that stop it.
ENDLESS = {"runs": 50, "forest": {"ntree": 1_000_000}}


def write_table(path, n_samples=60, n_features=12, seed=0):
    """Only g0 says anything about the class."""
    cells = np.random.default_rng(seed).normal(size=(n_samples, n_features)).round(4)
    ill = np.arange(n_samples) % 2
    cells[:, 0] += 3 * ill
    frame = pl.DataFrame(cells, schema=[f"g{column}" for column in range(n_features)], orient="row")
    frame.with_columns(status=np.where(ill, "ill", "well")).write_csv(path)
    return path


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    return write_table(tmp_path_factory.mktemp("table") / "genes.csv")


@pytest.fixture(scope="package")
def postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("postgres")) as server:
        yield server


@contextmanager
def either_stack(request, folder, workers, **settings):
    """For a fixture whose params are STACKS."""
    if request.param == "sqlite":
        with serve(folder / "an odd; name?#%20", workers, **settings) as stack:
            yield stack
    else:
        url = request.getfixturevalue("postgres").new_database()
        with Redis(folder) as redis, parts(folder, url, redis.url, workers, **settings) as stack:
            yield stack


@pytest.fixture(scope="package", params=STACKS)
def service(request, tmp_path_factory):
    with either_stack(request, tmp_path_factory.mktemp(request.param), 2, **SETTINGS) as stack:
        yield stack


@pytest.fixture
def lab(service):
    """A new lab, so that tests see none of each other's records."""
    caller = service.new_caller(f"lab-{secrets.token_hex(4)}")
    yield caller
    for study in caller.get("/v1/studies", page_size=1000)["items"]:
        if not study["done"]:
            caller.client.delete(study["links"]["self"])


@pytest.fixture
def dataset_id(lab, table):
    return lab.upload(table, label="status")["id"]


@pytest.fixture(params=STACKS)
def bench(request, tmp_path, table):
    shared = request.param == "postgresql"
    url = request.getfixturevalue("postgres").new_database() if shared else None
    bench = Bench(
        Settings(data_dir=tmp_path, database_url=url, unit_seconds=0.02, lease_seconds=1000), table
    )
    yield bench
    bench.database.engine.dispose()
