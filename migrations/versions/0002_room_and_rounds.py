"""What each lab stores, a study's second dataset, its large values in chunks, and sessions."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "study_chunks",
        sa.Column("study_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name="fk_study_chunks_study_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("study_id", "name", "position", name="pk_study_chunks"),
    )
    op.create_table(
        "sessions",
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("key_id", sa.Text(), nullable=False),
        sa.Column("expires", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["key_id"], ["keys.id"], name="fk_sessions_key_id"),
        sa.PrimaryKeyConstraint("sha256", name="pk_sessions"),
    )
    # Alembic would copy SQLite's table to add a key, and dropping the old one would cascade.
    op.execute(
        "ALTER TABLE studies ADD COLUMN second_dataset_id TEXT"
        " CONSTRAINT fk_studies_second_dataset_id REFERENCES datasets (id)"
    )
    op.create_index("ix_studies_second_dataset_id", "studies", ["second_dataset_id"])
    op.add_column("studies", _zero("least_progress", sa.Double()))
    op.add_column("studies", _zero("bytes", sa.BigInteger()))
    op.add_column("blobs", _zero("bytes", sa.BigInteger()))
    op.add_column("blobs", sa.Column("lab", sa.Text()))
    op.create_index("ix_blobs_lab", "blobs", ["lab"])
    with op.batch_alter_table("workers") as workers:
        workers.drop_column("rung")
    _count_what_is_stored()


def _zero(name: str, kind: sa.types.TypeEngine) -> sa.Column:
    return sa.Column(name, kind, nullable=False, server_default="0")


def _count_what_is_stored() -> None:
    op.execute(
        "UPDATE blobs SET bytes ="
        " coalesce((SELECT sum(length(data)) FROM chunks WHERE blob_id = blobs.id), 0)"
    )
    op.execute(
        "UPDATE studies SET bytes ="
        " coalesce((SELECT sum(length(data)) FROM sums WHERE study_id = studies.id), 0) +"
        " coalesce((SELECT sum(length(document)) + sum(length(features)) + sum(length(pairs))"
        " FROM results WHERE study_id = studies.id), 0)"
    )
    connection = op.get_bind()
    listing = sa.text("SELECT lab, encoded_blob, files FROM datasets").columns(files=sa.JSON)
    owners = [
        {"lab": lab, "id": blob}
        for lab, encoded, files in connection.execute(listing)
        for blob in (encoded, *(file["blob"] for file in files))
    ]
    if owners:
        connection.execute(sa.text("UPDATE blobs SET lab = :lab WHERE id = :id"), owners)
