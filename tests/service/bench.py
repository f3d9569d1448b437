"""A service with no process of its own, which a test drives step by step."""

from vimstab.datasets.reading.options import ReadLimits, ReadOptions
from vimstab.service import studies
from vimstab.service.context import Service
from vimstab.service.isolation.intake import read_upload
from vimstab.service.jobs import rounds, units
from vimstab.service.storage import datasets, keys, schema
from vimstab.service.storage.sources import Source
from vimstab.service.submission import Filing, Request, submit
from vimstab.studies.kinds import parse_spec


class Bench:
    def __init__(self, settings, table):
        self.service = Service(settings)
        self.service.waker.wake = lambda workers: None
        self.database, self.table = self.service.database, table
        schema.migrate(self.database)
        self.dataset_ids = {}
        self.add_lab("lab")

    def add_lab(self, lab):
        keys.create(self.database, lab)
        self.dataset_ids[lab] = self.upload(lab)

    def upload(self, lab, **companions):
        folder = self.service.settings.data_dir
        sources = {"file": Source.write("genes.csv", folder, [self.table.read_bytes()])}
        new = read_upload(sources, ReadOptions(label="status"), ReadLimits(), folder)
        return datasets.add(
            self.service, lab, new._replace(sources=sources | companions), "genes", None
        )["id"]

    def submit(self, ntree=10_000, runs=2, lab="lab", kind="intrinsic", **spec):
        spec = parse_spec(
            {"kind": kind, "runs": runs, "seed": 1, "forest": {"ntree": ntree}} | spec
        )
        return submit(self.service, lab, Request(Filing(dataset_id=self.dataset_ids[lab]), spec))

    def plan(self):
        dataset = self.service.cache.load(self.dataset_ids["lab"])
        return parse_spec({"kind": "intrinsic"}).resolve(dataset).plan(dataset)

    def claim(self):
        return units.claim(self.database, "worker", self.service.settings)

    def finish(self, claim, seconds):
        """As if the unit had been grown in that time."""
        done = rounds.Work(claim.spans, claim.unit.trees, claim.unit.cost)
        with units.completing(self.database, claim, seconds, seconds) as connection:
            rounds.count_grown(connection, claim.study.id, done, seconds)

    def study(self, study_id):
        return studies.get(self.database, "lab", study_id)

    def change(self, statement):
        with self.database.write() as connection:
            connection.execute(statement)
