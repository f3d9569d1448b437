"""Run by Alembic, inside the transaction that vimstab.service.storage.schema has opened."""

from alembic import context

from vimstab.service.storage.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
