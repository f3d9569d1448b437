"""The commands that run the service, whole or in parts."""

from pathlib import Path
from typing import Annotated

import typer

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]
DataDir = Annotated[
    Path | None, typer.Option(help="Where data is kept.", show_default="./vimstab-data")
]
Workers = Annotated[
    int | None, typer.Option(min=1, help="Worker processes.", show_default="one per core")
]


def serve(
    host: Host = "127.0.0.1", port: Port = 8000, data_dir: DataDir = None, workers: Workers = None
) -> None:
    """Run the API and its workers on this machine, with nothing else to install."""
    from vimstab.cli import processes

    processes.serve(data_dir, host, port, workers)


def api(host: Host = "127.0.0.1", port: Port = 8000, data_dir: DataDir = None) -> None:
    """Run the API alone, on VIMSTAB_DATABASE_URL and VIMSTAB_BROKER_URL."""
    from vimstab.cli import processes

    processes.api(data_dir, host, port)


def worker(workers: Workers = None, data_dir: DataDir = None) -> None:
    """Run workers alone, on VIMSTAB_DATABASE_URL and VIMSTAB_BROKER_URL."""
    from vimstab.cli import processes

    processes.worker(data_dir, workers)


def migrate(data_dir: DataDir = None) -> None:
    """Create the database's tables, or bring them up to date."""
    from vimstab.cli.connect import open_database, read_settings

    with open_database(read_settings(data_dir), migrate=True):
        typer.echo("The database is up to date.")
