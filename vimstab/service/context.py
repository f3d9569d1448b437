"""The one place where a process's parts are wired together."""

from vimstab.service.jobs.queue import Bell
from vimstab.service.settings import Settings
from vimstab.service.storage.cache import DatasetCache
from vimstab.service.storage.database import Database


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings.database_address, settings.lease_seconds)
        self.cache = DatasetCache(self.database, settings.data_dir / "cache")
        self.bell = Bell(settings)
