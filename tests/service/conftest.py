import secrets

import numpy as np
import polars as pl
import pytest

from tests.service.processes import Postgres, Redis
from tests.service.stack import parts, serve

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
    server = Postgres(tmp_path_factory.mktemp("postgres"))
    yield server
    server.remove()


@pytest.fixture
def broker(tmp_path):
    server = Redis(tmp_path)
    yield server
    server.kill()


@pytest.fixture(scope="package", params=["sqlite", "postgresql"])
def service(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "sqlite":
        starting = serve(folder / "an odd; name?#%20", 2, **SETTINGS)
    else:
        database_url = request.getfixturevalue("postgres").new_database()
        redis = Redis(folder)
        request.addfinalizer(redis.kill)
        starting = parts(folder, database_url, redis.url, 2, **SETTINGS)
    with starting as stack:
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
