"""`vimstab keys`."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vimstab.cli.service import DataDir
from vimstab.errors import InputError

if TYPE_CHECKING:
    from vimstab.service.storage.database import Database

app = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)


@app.command()
def create(
    lab: Annotated[str, typer.Argument(help="Keys of one lab see the same records.")],
    read_only: Annotated[bool, typer.Option("--read-only", help="Allow only GET.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Print a new key. Only its hash is stored, so it cannot be shown again."""
    from vimstab.service.storage import keys

    with _database(data_dir, may_be_new=True) as database:
        typer.echo(keys.create(database, lab, read_only))


@app.command("list")
def list_keys(data_dir: DataDir = None) -> None:
    """Show each key's id, lab and state."""
    from vimstab.service.storage import keys

    with _database(data_dir) as database:
        typer.echo(f"{'ID':10}{'CREATED':12}{'STATE':12}LAB")
        for key in keys.all_keys(database):
            state = "revoked" if key.revoked_at else "read-only" if key.read_only else "active"
            typer.echo(f"{key.id:10}{key.created_at:%Y-%m-%d}  {state:12}{key.lab}")


@app.command()
def revoke(
    key: Annotated[str, typer.Argument(help="The id that `keys list` shows, or the key itself.")],
    data_dir: DataDir = None,
) -> None:
    """Refuse a key from now on. The lab's records stay."""
    from vimstab.service.storage import keys

    with _database(data_dir) as database:
        typer.echo(f"Revoked {keys.revoke(database, key)}.")


def _database(data_dir: Path | None, may_be_new: bool = False) -> AbstractContextManager[Database]:
    from vimstab.cli.connect import open_database, read_settings

    settings = read_settings(data_dir)
    if settings.database_url is None and not settings.data_dir.is_dir():
        if not may_be_new:
            raise InputError(f"There is no folder {settings.data_dir}. Name one with --data-dir.")
        typer.echo(f"Starting a new database in {settings.data_dir.absolute()}.", err=True)
    return open_database(settings)
