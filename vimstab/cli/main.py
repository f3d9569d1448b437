"""The `vimstab` command. Commands import what they need when they run, so that --help is quick."""

import atexit
import gc
import sys
from typing import Annotated

import typer

import vimstab
from vimstab.cli import keys, service
from vimstab.cli.run import run
from vimstab.errors import InputError

app = typer.Typer(
    help=vimstab.__doc__, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
for command in (run, service.serve, service.api, service.worker, service.migrate):
    app.command()(command)
app.add_typer(keys.app, name="keys")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"vimstab {vimstab.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Collecting the libraries' objects at exit would take a quarter of a small run.
    atexit.register(gc.freeze)
    # Imports make many objects and no garbage. At the usual 700, collecting takes a tenth more.
    gc.set_threshold(200_000)
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"error: {' '.join(str(error).split())}")
