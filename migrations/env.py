"""Run by Alembic, inside the transaction that vimstab.service.schema has opened."""

from alembic import context

from vimstab.service.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
