"""What an operator can set. Each field is an environment variable: VIMSTAB_ and its name."""

from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

import psutil
from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from vimstab.datasets.reading.options import ReadLimits


def _split(given: Any) -> Any:
    return given.lower().replace(",", " ").split() if isinstance(given, str) else given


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
    max_memory_bytes: PositiveInt = Field(
        default_factory=lambda: psutil.virtual_memory().total // 2
    )
    max_result_bytes: PositiveInt = 4 << 30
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

    def sqlite_url(self, name: str) -> str:
        return f"sqlite:///{quote(str(self.data_dir.absolute() / name))}"
