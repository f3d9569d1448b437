"""The one place where a process's parts are wired together."""

from vimstab.service.jobs.queue import Waker
from vimstab.service.settings import Settings
from vimstab.service.storage.cache import DatasetCache
from vimstab.service.storage.database import Database
from vimstab.service.storage.space import Space


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings.database_address, settings.lease_seconds)
        self.space = Space(self.database, settings)
        self.cache = DatasetCache(self.database, self.space, settings.copies_dir)
        self.waker = Waker(settings)
