"""Bringing a database's tables up to date, and telling whether they are."""

import shutil
from contextlib import suppress
from functools import cache

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import func, select
from sqlalchemy.exc import OperationalError

from vimstab.errors import InputError
from vimstab.service.storage.database import Database

# Any number will do that no other program on the same database uses.
_ADVISORY_LOCK = 0x76696D73


def migrate(database: Database) -> None:
    """All or nothing, and one process at a time."""
    _refuse_unfit(database)
    with database.write() as connection:
        if not database.embedded:
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")
        _refuse_newer(MigrationContext.configure(connection).get_current_revision())
        config = _config()
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
    _allow_shrinking(database)


def require_current(database: Database) -> None:
    with database.read() as connection:
        revision = MigrationContext.configure(connection).get_current_revision()
    _refuse_newer(revision)
    if revision != _revisions()[0]:
        raise InputError("The database's tables are missing or old. Run `vimstab migrate` first.")


def _refuse_unfit(database: Database) -> None:
    if database.embedded:
        return
    encoding = database.scalar(select(func.current_setting("server_encoding")))
    if encoding not in ("UTF8", "SQL_ASCII"):
        raise InputError(
            f"The database's encoding is {encoding}, which cannot hold every name. Use one made "
            "with `createdb --encoding=UTF8 --template=template0`; pg_dump moves the data."
        )


def _allow_shrinking(database: Database) -> None:
    """SQLite must copy a file once to make it able to shrink. Without room, a later start does."""
    if database.file is None or database.pragma("auto_vacuum"):
        return
    pages = database.pragma("page_count") - database.pragma("freelist_count")
    if shutil.disk_usage(database.file.parent).free > 2.5 * pages * database.pragma("page_size"):
        # The temporary folder, where the copy goes, may be smaller still.
        with suppress(OperationalError):
            database.script("PRAGMA auto_vacuum=INCREMENTAL; VACUUM")
            database.shrink(1)


def _refuse_newer(revision: str | None) -> None:
    if revision is not None and revision not in _revisions():
        raise InputError("A later version of vimstab has migrated this database. Upgrade vimstab.")


@cache
def _revisions() -> list[str]:
    """Newest first."""
    return [script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()]


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", "vimstab.migrations:")
    return config
