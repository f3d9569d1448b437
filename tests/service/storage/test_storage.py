import sqlite3
import subprocess
from contextlib import closing
from dataclasses import asdict

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.service.processes import postgres_program
from tests.service.stack import serve
from vimstab.datasets import store
from vimstab.datasets.dataset import build_dataset
from vimstab.service.storage.tables import metadata


@settings(max_examples=25)
@given(st.lists(st.text(), min_size=1, max_size=4), st.integers(4, 300), st.booleans())
def test_a_stored_dataset_loads_as_it_was(tmp_path_factory, names, n_samples, classify):
    cells = np.random.default_rng(0).random((len(names) + 1, n_samples))
    cells[0], cells[1, 0] = np.arange(n_samples) % 2, np.nan
    extras = {"levels": {0: ("é", "b")}, "groups": np.arange(n_samples) // 2} if classify else {}
    dataset = build_dataset(["site", *names], [cells], cells[0], "ab" * classify, **extras)
    path = tmp_path_factory.mktemp("store") / "dataset"
    path.write_bytes(b"".join(store.serialise(dataset)))
    loaded = store.load(path)
    np.testing.assert_equal(asdict(loaded), asdict(dataset))


def test_a_file_of_another_format_is_refused(tmp_path):
    (tmp_path / "later").write_bytes(b"vimstab dataset 99\n" + bytes(100))
    with pytest.raises(ValueError, match="this version"):
        store.load(tmp_path / "later")


def test_the_migrations_make_the_tables_that_the_code_expects(service):
    with service.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_one_backup_of_the_database_restores_everything(
    request, service, lab, dataset_id, tmp_path
):
    study = lab.run(dataset_id)
    (tmp_path / "data").mkdir()
    restored = {}
    if service.database.embedded:
        with closing(sqlite3.connect(service.data_dir / "vimstab.db")) as live:
            live.execute("VACUUM INTO ?", [str(tmp_path / "data" / "vimstab.db")])
    else:
        restored["database_url"] = request.getfixturevalue("postgres").new_database()
        dumping = [postgres_program("pg_dump"), "--format=custom", service.settings["database_url"]]
        restoring = [postgres_program("pg_restore"), "--dbname", restored["database_url"]]
        subprocess.run(restoring, input=subprocess.check_output(dumping), check=True)
    (tmp_path / "data" / "api-key").write_text(lab.key)
    with serve(tmp_path, **restored) as copy:
        for path in (study["links"]["scores_csv"], f"/v1/datasets/{dataset_id}/file"):
            assert copy.client.get(path).content == lab.client.get(path).content
        rerun = copy.client.post(f"{study['links']['self']}/rerun").json()
        assert copy.wait(rerun)["reproduced"]
