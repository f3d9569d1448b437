"""Settings and the database for a command, with what is wrong with either said in one line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError
from sqlalchemy.exc import ArgumentError, DatabaseError

from vimstab.errors import InputError
from vimstab.service.settings import Settings
from vimstab.service.storage import schema
from vimstab.service.storage.database import Database
from vimstab.service.storage.space import keep_spare_room


def read_settings(data_dir: Path | None) -> Settings:
    try:
        return Settings() if data_dir is None else Settings(data_dir=data_dir)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"VIMSTAB_{str(fault['loc'][0]).upper()}: {fault['msg']}.") from None


@contextmanager
def open_database(settings: Settings, migrate: bool = False) -> Iterator[Database]:
    """The database in the data folder is always migrated; a shared one only if asked."""
    if settings.database_url is None or settings.broker_url is None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        database = Database(settings.database_address, settings.lease_seconds)
    except ArgumentError, ValueError:
        raise InputError(
            "VIMSTAB_DATABASE_URL must look like postgresql://user:password@host/database."
        ) from None
    try:
        keep_spare_room(database)
        if migrate or settings.database_url is None:
            schema.migrate(database)
        else:
            schema.require_current(database)
        yield database
    except DatabaseError as error:
        raise InputError(f"The database cannot be used: {error.orig}") from None
    finally:
        database.engine.dispose()
