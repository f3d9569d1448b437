"""Everything that the service remembers. A change here needs a migration."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


class UtcTime(TypeDecorator[datetime]):
    """SQLite returns naive times, and PostgreSQL those of the session's zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


def _required(name: str, *definition: Any, **options: Any) -> Column[Any]:
    return Column(name, *definition, nullable=False, **options)


def _study_id(**options: Any) -> Column[Any]:
    return _required("study_id", Text, ForeignKey("studies.id", ondelete="CASCADE"), **options)


labs = Table(
    "labs",
    metadata,
    Column("name", Text, primary_key=True),
    _required("webhook_secret", Text),
)

keys = Table(
    "keys",
    metadata,
    Column("id", Text, primary_key=True),
    _required("lab", Text, ForeignKey("labs.name")),
    _required("sha256", Text, unique=True),
    _required("read_only", Boolean),
    _required("created_at", UtcTime),
    Column("revoked_at", UtcTime),
)

# Here and below, a Double that names a moment is seconds on the database's clock, which every
# machine shares.
sessions = Table(
    "sessions",
    metadata,
    # Of the token in a browser's cookie.
    Column("sha256", Text, primary_key=True),
    _required("key_id", Text, ForeignKey("keys.id")),
    _required("expires", Double),
)

blobs = Table(
    "blobs",
    metadata,
    Column("id", Text, primary_key=True),
    # Null once a dataset owns the blob.
    Column("expires", Double, index=True),
    # Whose quota it counts against, and by how much.
    Column("lab", Text, index=True),
    _required("bytes", BigInteger, server_default="0"),
)

chunks = Table(
    "chunks",
    metadata,
    Column("blob_id", Text, ForeignKey("blobs.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    _required("data", LargeBinary),
)

datasets = Table(
    "datasets",
    metadata,
    Column("id", Text, primary_key=True),
    _required("lab", Text, ForeignKey("labs.name")),
    _required("name", Text),
    Column("external_id", Text),
    _required("created_at", UtcTime),
    _required("description", JSON),
    # A `rows.StoredFile` for the data file, then for each file that came with it.
    _required("files", JSON),
    _required("encoded_blob", Text),
    _required("encoded_sha256", Text, index=True),
    Index(None, "lab", "id"),
    Index(None, "lab", "external_id"),
)

studies = Table(
    "studies",
    metadata,
    Column("id", Text, primary_key=True),
    _required("lab", Text, ForeignKey("labs.name")),
    # Null for an analysis of other studies.
    Column("dataset_id", Text, ForeignKey("datasets.id"), index=True),
    Column("second_dataset_id", Text, ForeignKey("datasets.id"), index=True),
    _required("kind", Text),
    _required("spec", JSON),
    Column("external_id", Text),
    _required("labels", JSON),
    Column("webhook_url", Text),
    Column("idempotency_key", Text),
    Column("request_sha256", Text),
    Column("request_id", Text),
    Column("rerun_of", Text),
    Column("expected_digest", Text),
    Column("digest", Text),
    _required("release", Text),
    _required("status", Text),
    Column("error", Text),
    # Of a lab's studies, workers serve the lowest turn first. Null once the study is done.
    Column("turn", Double, index=True),
    Column("round_state", JSON(none_as_null=True)),
    _required("most_trees", BigInteger, default=0),
    _required("planned_trees", BigInteger, default=0),
    _required("grown_trees", BigInteger, default=0),
    # Costs are estimated seconds; `busy_seconds` is what `done_cost` really took.
    _required("planned_cost", Double, default=0),
    _required("done_cost", Double, default=0),
    _required("busy_seconds", Double, default=0),
    # The progress at the last round's end, which a new round's plan must not take back.
    _required("least_progress", Double, server_default="0"),
    # Against the lab's quota: an estimate until the study ends.
    _required("bytes", BigInteger, server_default="0"),
    _required("created_at", UtcTime),
    Column("started_at", UtcTime),
    Column("finished_at", UtcTime),
    UniqueConstraint("lab", "idempotency_key"),
    Index(None, "lab", "id"),
    Index(None, "lab", "external_id"),
    Index(None, "status"),
)

units = Table(
    "units",
    metadata,
    _study_id(primary_key=True),
    Column("number", Integer, primary_key=True),
    # Each a `studies.pieces.Span`. The unit that ends a round has none.
    _required("pieces", JSON),
    _required("trees", BigInteger),
    _required("cost", Double),
    _required("state", Text),
    # When the unit entered its state.
    _required("since", Double),
    _required("attempt", Integer, default=0),
    _required("crashes", Integer, default=0),
    _required("lapses", Integer, default=0),
    Column("lease", Double),
    Column("worker", Text),
    Column("seconds", Double),
    Column("cpu_seconds", Double),
    Index(None, "study_id", "state", "number"),
    Index(None, "state", "since"),
)

# The compressed sums of a forest's trees between the previous read-off and this one. Units add to
# them as they finish, so they take no more room for being cut finely.
sums = Table(
    "sums",
    metadata,
    _study_id(primary_key=True),
    Column("forest", Integer, primary_key=True),
    Column("read_at", Integer, primary_key=True),
    _required("data", LargeBinary),
)

results = Table(
    "results",
    metadata,
    _study_id(primary_key=True),
    _required("format", Integer),
    _required("versions", JSON),
    # [forest, trees, setting, run] for each block of scores.
    _required("blocks", JSON),
    # JSON, kept as the text that callers get.
    _required("document", Text),
    # Parquet in format 1. Later formats leave these empty, and use `study_chunks`.
    _required("features", LargeBinary),
    _required("pairs", LargeBinary),
)

study_chunks = Table(
    "study_chunks",
    metadata,
    _study_id(primary_key=True),
    Column("name", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    _required("data", LargeBinary),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("id", Text, primary_key=True),
    _study_id(index=True),
    _required("event", Text),
    _required("payload", Text),
    _required("status", Text),
    # Null once delivered or given up.
    Column("due", Double, index=True),
    _required("attempts", JSON),
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    _required("release", Text),
    _required("lease", Double),
)
