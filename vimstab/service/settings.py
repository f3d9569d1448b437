"""What an operator can set. Each field is an environment variable: VIMSTAB_ and its name."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import psutil
from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import URL

from vimstab.datasets.reading.options import ReadLimits


def _split(given: Any) -> Any:
    return given.lower().replace(",", " ").split() if isinstance(given, str) else given


def _half_of_memory() -> int:
    """The machine's or, if it has a limit, the container's."""
    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total // 2


class Settings(BaseSettings, ReadLimits):
    model_config = SettingsConfigDict(env_prefix="VIMSTAB_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Path("vimstab-data")
    #: Without these two, the database and the queue are SQLite files in `data_dir`.
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    unit_seconds: PositiveFloat = 2
    lease_seconds: PositiveFloat = 20
    sweep_seconds: PositiveFloat = 2
    stranded_seconds: PositiveFloat = 600

    max_json_bytes: PositiveInt = 1 << 20
    max_comparison_bytes: PositiveInt = 64 << 20
    max_trees: PositiveInt = 100_000_000
    max_study_seconds: PositiveFloat = 200_000
    max_memory_bytes: PositiveInt = Field(default_factory=_half_of_memory)
    max_upload_memory_bytes: PositiveInt = Field(default_factory=_half_of_memory)
    max_result_bytes: PositiveInt = 4 << 30
    max_lab_bytes: PositiveInt = 100 << 30
    concurrent_uploads: PositiveInt = 2

    webhook_hosts: Annotated[list[str], NoDecode, BeforeValidator(_split)] = []
    webhook_retry_seconds: Annotated[list[PositiveFloat], NoDecode, BeforeValidator(_split)] = [
        *(5, 30, 300, 1800),
        *(3600 * hours for hours in (2, 5, 10, 24)),
    ]

    @property
    def database_address(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        return self.sqlite_url("vimstab.db")

    @property
    def copies_dir(self) -> Path:
        """Where this machine keeps its copies of the datasets in use."""
        return self.data_dir / "cache"

    @property
    def read_limits(self) -> ReadLimits:
        return ReadLimits(**{name: getattr(self, name) for name in ReadLimits.model_fields})

    def sqlite_url(self, name: str) -> str:
        return URL.create(
            "sqlite", database=str(self.data_dir.absolute() / name)
        ).render_as_string()
