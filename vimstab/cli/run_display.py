"""What `vimstab run` shows: progress on standard error, findings on standard output."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich.console import Console, JustifyMethod
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn
from rich.table import Table

from vimstab.report.display import printable
from vimstab.report.study import FinishedStudy
from vimstab.report.tables.features import top_features
from vimstab.report.tables.model import TextTable
from vimstab.report.verdict import verdict, warnings

#: Takes what is being done, and the share of it that is done if that is known.
Bar = Callable[[str, float | None], None]

_TOP_FEATURES = 10


@contextmanager
def progress_bar() -> Iterator[Bar]:
    """Silent where standard error is no terminal."""
    console = Console(stderr=True)
    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    live = console.is_terminal
    with Progress(*columns, console=console, transient=True, disable=not live) as progress:

        def show(stage: str, share: float | None) -> None:
            if [task.description for task in progress.tasks] != [stage]:
                for task in progress.task_ids:
                    progress.remove_task(task)
                progress.add_task(stage, total=None if share is None else 1)
            progress.update(progress.task_ids[0], completed=share)

        yield show


def show_study(study: FinishedStudy, folder: Path) -> None:
    # A pipe on Windows has no Greek letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Users' names are text, not Rich's markup or emoji codes.
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(printable(study.title), style="bold", end="\n\n", soft_wrap=True)
    for sentence in verdict(study):
        console.print(printable(sentence), soft_wrap=not console.is_terminal)
    if study.features.height:
        console.print()
        console.print(_table(top_features(study, _TOP_FEATURES, brief=True)))
    for warning in warnings(study):
        console.print(f"\nWarning: {printable(warning)}", style="yellow", soft_wrap=True)
    console.print(f"\nReport: {printable(str(folder / 'report.html'))}", soft_wrap=True)


def _table(shown: TextTable) -> Table:
    columns = shown.columns
    table = Table(
        title=shown.title,
        title_justify="left",
        title_style="bold",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for column in columns:
        is_number = column.style == "number"
        justify: JustifyMethod = "right" if is_number else "left"
        table.add_column(column.heading, justify=justify, no_wrap=is_number, overflow="fold")
    for row in zip(*(column.cells for column in columns), strict=True):
        table.add_row(*row)
    return table
