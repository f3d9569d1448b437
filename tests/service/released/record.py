"""Record a database as a released vimstab writes it. Never record an old release's files again.

python -m tests.service.released.record PATH/TO/THAT/RELEASE/bin/vimstab
"""

import hashlib
import json
import lzma
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.service import stack
from tests.service.conftest import write_table
from tests.service.processes import Postgres, postgres_program, until
from tests.service.stack import ok, serve

HERE = Path(__file__).parent
SMALL = {"runs": 2, "seed": 1, "forest": {"ntree": 20}}
SPECS = {
    "intrinsic": {},
    "ntree_sweep": {"values": [5, 20]},
    "mtry_sweep": {},
    "data_perturbation": {"folds": 3},
    "subsample": {"subsamples": 3},
    "sources": {},
    "label_permutation": {"shuffles": 20},
    "converge": {"runs": 3, "target": 0.8, "max_ntree": 400},
    "audit": {"runs": 3, "shuffles": 20, "subsamples": 4},
}
STUDY_ROUTES = "", "/result", "/provenance", "/features"
TABLES = "/features.csv", "/stability.csv", "/pairs.csv", "/scores.csv"


def served(response):
    """JSON as it is, and a file as its hash."""
    assert response.status_code == 200, response.text
    is_json = response.headers["content-type"] == "application/json"
    return response.json() if is_json else hashlib.sha256(response.content).hexdigest()


def fill(lab, folder):
    def post(path, **options):
        return ok(lab.client.post(path, **options), 201)

    tables = [write_table(folder / f"genes-{n}.csv", 30 + n, 4 + n, seed=n) for n in range(4)]
    ids = [lab.upload(table, label="status")["id"] for table in tables]
    for kind, spec in SPECS.items():
        lab.run(ids[3], kind, **SMALL | spec, external_id=kind, labels={"plate": "é"})
    post("/v1/correlations", json={"study_ids": [lab.run(one, **SMALL)["id"] for one in ids]})

    regression = lab.upload(tables[3], label="g0", name="A regression")["id"]
    for kind in ("intrinsic", "audit"):
        lab.run(regression, kind, **SMALL | SPECS[kind])
    model = {"model": "binary", "seed": 1, "cases": 20, "controls": 20, "nulls": 3}
    simulation = post("/v1/simulations", json=model)["id"]
    lab.run(simulation, "replicates", replicates=2, subsamples=2, seed=1, forest={"ntree": 10})

    names = [f"s{n}" for n in range(12)]
    rows = [
        f"{g}," + ",".join(str(n * k % 7 or "") for n in range(12)) for k, g in enumerate("ABC", 1)
    ]
    sheet = [f"{name},{'ill' if n < 6 else 'well'},p{n // 2}" for n, name in enumerate(names)]
    files = {
        "file": ("wide.csv", "\n".join(["gene," + ",".join(names), *rows]).encode()),
        "samples": ("sheet.csv", "\n".join(["sample,status,patient", *sheet]).encode()),
    }
    grouped = post("/v1/datasets", files=files, data={"label": "status", "group": "patient"})
    lab.run(grouped["id"], **SMALL)
    endless = lab.submit(ids[0], runs=2, forest={"ntree": 200_000})
    ok(lab.client.post(f"{endless['links']['self']}/cancel"))

    paths = []
    for dataset in lab.get("/v1/datasets")["items"]:
        parts = ["/file", "/file?part=samples"][: len(dataset["files"])]
        paths += [f"/v1/datasets/{dataset['id']}{end}" for end in ("", "/features", *parts)]
    for study in lab.get("/v1/studies")["items"]:
        ends = (*STUDY_ROUTES, *TABLES) if study["status"] == "succeeded" else [""]
        paths += [study["links"]["self"] + end for end in ends]
    answers = {path: served(lab.client.get(path)) for path in [*paths, "/v1/webhook-secret"]}

    running = lab.submit(ids[3], "audit", seed=2)
    until(lambda: lab.get(running["links"]["self"])["progress"] > 0.05)
    lab.api.kill()
    assert lab.sql("SELECT 1 FROM studies WHERE status = 'running'")
    # A worker's name ends in its machine's.
    lab.sql("UPDATE units SET worker = substr(worker, 1, 7) || 'host'")
    lab.sql("UPDATE workers SET name = substr(name, 1, 7) || 'host'")
    for path, answer in answers.items():
        for unit in answer["units"] if path.endswith("/provenance") else ():
            unit["worker"] = unit["worker"][:7] + "host"
    return {"key": lab.key, "running": running["id"], "answers": answers}


def save(name, content):
    (HERE / f"{name}.xz").write_bytes(lzma.compress(content))


def main():
    stack.VIMSTAB = Path(sys.argv[1])
    with TemporaryDirectory() as temporary, Postgres(folder := Path(temporary)) as postgres:
        with serve(folder / "sqlite", unit_seconds=0.02) as lab:
            save("sqlite.json", json.dumps(fill(lab, folder)).encode())
            with closing(sqlite3.connect(lab.data_dir / "vimstab.db")) as database:
                database.execute("VACUUM INTO ?", [str(folder / "copy.db")])
            save("sqlite.db", (folder / "copy.db").read_bytes())
        url = postgres.new_database()
        with serve(folder / "postgresql", database_url=url, unit_seconds=0.02) as lab:
            save("postgresql.json", json.dumps(fill(lab, folder)).encode())
            dumping = [postgres_program("pg_dump"), "--no-owner", url]
            save("postgresql.sql", subprocess.check_output(dumping))


if __name__ == "__main__":
    main()
