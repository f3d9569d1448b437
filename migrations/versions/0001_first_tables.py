"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "blobs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("expires", sa.Double()),
        sa.PrimaryKeyConstraint("id", name="pk_blobs"),
    )
    op.create_index("ix_blobs_expires", "blobs", ["expires"])
    op.create_table(
        "labs",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("webhook_secret", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_labs"),
    )
    op.create_table(
        "workers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("release", sa.Text(), nullable=False),
        sa.Column("lease", sa.Double(), nullable=False),
        sa.Column("rung", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_workers"),
    )
    op.create_table(
        "chunks",
        sa.Column("blob_id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["blob_id"], ["blobs.id"], name="fk_chunks_blob_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("blob_id", "position", name="pk_chunks"),
    )
    op.create_table(
        "datasets",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("lab", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("external_id", sa.Text()),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("description", sa.JSON(), nullable=False),
        sa.Column("files", sa.JSON(), nullable=False),
        sa.Column("encoded_blob", sa.Text(), nullable=False),
        sa.Column("encoded_sha256", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["lab"], ["labs.name"], name="fk_datasets_lab"),
        sa.PrimaryKeyConstraint("id", name="pk_datasets"),
    )
    op.create_index("ix_datasets_encoded_sha256", "datasets", ["encoded_sha256"])
    op.create_index("ix_datasets_lab_external_id", "datasets", ["lab", "external_id"])
    op.create_index("ix_datasets_lab_id", "datasets", ["lab", "id"])
    op.create_table(
        "keys",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("lab", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("read_only", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("revoked_at", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(["lab"], ["labs.name"], name="fk_keys_lab"),
        sa.PrimaryKeyConstraint("id", name="pk_keys"),
        sa.UniqueConstraint("sha256", name="uq_keys_sha256"),
    )
    op.create_table(
        "studies",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("lab", sa.Text(), nullable=False),
        sa.Column("dataset_id", sa.Text()),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("spec", sa.JSON(), nullable=False),
        sa.Column("external_id", sa.Text()),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("webhook_url", sa.Text()),
        sa.Column("idempotency_key", sa.Text()),
        sa.Column("request_sha256", sa.Text()),
        sa.Column("request_id", sa.Text()),
        sa.Column("rerun_of", sa.Text()),
        sa.Column("expected_digest", sa.Text()),
        sa.Column("digest", sa.Text()),
        sa.Column("release", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("error", sa.Text()),
        sa.Column("turn", sa.Double()),
        sa.Column("round_state", sa.JSON(none_as_null=True)),
        sa.Column("most_trees", sa.BigInteger(), nullable=False),
        sa.Column("planned_trees", sa.BigInteger(), nullable=False),
        sa.Column("grown_trees", sa.BigInteger(), nullable=False),
        sa.Column("planned_cost", sa.Double(), nullable=False),
        sa.Column("done_cost", sa.Double(), nullable=False),
        sa.Column("busy_seconds", sa.Double(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True)),
        sa.Column("finished_at", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], name="fk_studies_dataset_id"),
        sa.ForeignKeyConstraint(["lab"], ["labs.name"], name="fk_studies_lab"),
        sa.PrimaryKeyConstraint("id", name="pk_studies"),
        sa.UniqueConstraint("lab", "idempotency_key", name="uq_studies_lab_idempotency_key"),
    )
    op.create_index("ix_studies_dataset_id", "studies", ["dataset_id"])
    op.create_index("ix_studies_lab_external_id", "studies", ["lab", "external_id"])
    op.create_index("ix_studies_lab_id", "studies", ["lab", "id"])
    op.create_index("ix_studies_status", "studies", ["status"])
    op.create_index("ix_studies_turn", "studies", ["turn"])
    op.create_table(
        "deliveries",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("payload", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("due", sa.Double()),
        sa.Column("attempts", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name="fk_deliveries_study_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_deliveries"),
    )
    op.create_index("ix_deliveries_due", "deliveries", ["due"])
    op.create_index("ix_deliveries_study_id", "deliveries", ["study_id"])
    op.create_table(
        "results",
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.Column("format", sa.Integer(), nullable=False),
        sa.Column("versions", sa.JSON(), nullable=False),
        sa.Column("blocks", sa.JSON(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("features", sa.LargeBinary(), nullable=False),
        sa.Column("pairs", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name="fk_results_study_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("study_id", name="pk_results"),
    )
    op.create_table(
        "sums",
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.Column("forest", sa.Integer(), nullable=False),
        sa.Column("read_at", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name="fk_sums_study_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("study_id", "forest", "read_at", name="pk_sums"),
    )
    op.create_table(
        "units",
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("pieces", sa.JSON(), nullable=False),
        sa.Column("trees", sa.BigInteger(), nullable=False),
        sa.Column("cost", sa.Double(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("since", sa.Double(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("crashes", sa.Integer(), nullable=False),
        sa.Column("lapses", sa.Integer(), nullable=False),
        sa.Column("lease", sa.Double()),
        sa.Column("worker", sa.Text()),
        sa.Column("seconds", sa.Double()),
        sa.Column("cpu_seconds", sa.Double()),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name="fk_units_study_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("study_id", "number", name="pk_units"),
    )
    op.create_index("ix_units_state_since", "units", ["state", "since"])
    op.create_index("ix_units_study_id_state_number", "units", ["study_id", "state", "number"])
    if op.get_bind().dialect.name == "postgresql":
        # Compressing these would take PostgreSQL longer than all the rest of storing them.
        for table, column in (
            ("chunks", "data"),
            ("sums", "data"),
            ("results", "features"),
            ("results", "pairs"),
        ):
            op.execute(f"ALTER TABLE {table} ALTER COLUMN {column} SET STORAGE EXTERNAL")
