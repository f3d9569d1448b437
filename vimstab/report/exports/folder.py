"""A study's report, figures and tables as files in a folder."""

import os
import secrets
from collections.abc import Iterable
from itertools import product
from pathlib import Path

from vimstab.errors import InputError
from vimstab.report.exports.contents import DESCRIPTIONS, FIGURES_FOLDER, OutputFile, study_files
from vimstab.report.figures import FIGURES, FORMATS
from vimstab.report.study import FinishedStudy


def write_folder(study: FinishedStudy, folder: Path | str, overwrite: bool = False) -> list[Path]:
    """Write the study's files, and return their paths. Replaces none unless `overwrite`."""
    return write_files(study_files(study, png=True), Path(folder), overwrite)


def write_files(files: Iterable[OutputFile], folder: Path, overwrite: bool) -> list[Path]:
    earlier = check_folder(folder, overwrite)
    written = []
    for name, chunks in files:
        written.append(_write(folder / name, chunks))
        # Once writing is seen to work the earlier study goes whole, so that two never mix.
        while earlier:
            if (stale := earlier.pop()) not in written:
                stale.unlink()
    return written


def check_folder(folder: Path, overwrite: bool) -> list[Path]:
    """Refuse a folder that cannot take a study. Returns the files that a study would replace."""
    for needed in (folder / FIGURES_FOLDER, folder, *folder.parents):
        if needed.exists() and not needed.is_dir():
            raise InputError(f"{needed} is a file, where a folder is needed for the results.")
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not os.access(nearest, os.W_OK):
        raise InputError(f"The results cannot be written in {nearest}. Choose another folder.")
    names = [*DESCRIPTIONS, *figure_paths(FIGURES)]
    earlier = [folder / name for name in names if (folder / name).exists()]
    if earlier and not overwrite:
        raise InputError(
            f"{earlier[0]} exists already. Choose another folder, or ask to overwrite "
            "(--overwrite on the command line)."
        )
    return earlier


def figure_paths(names: Iterable[str]) -> list[str]:
    return [f"{FIGURES_FOLDER}/{name}.{suffix}" for name, suffix in product(names, FORMATS)]


def _write(path: Path, chunks: Iterable[bytes]) -> Path:
    """Whole or not at all: half a table looks like a whole one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with partial.open("xb") as file:
            file.writelines(chunks)
        return partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
