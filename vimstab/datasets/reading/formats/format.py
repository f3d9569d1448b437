"""What a format is given, and what it must provide."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from vimstab.datasets.reading.formats.text import TextFile, detect_encoding
from vimstab.datasets.reading.formats.unpacking import opening_bytes
from vimstab.datasets.reading.options import ReadLimits, ReadOptions
from vimstab.datasets.reading.raw_table import RawTable
from vimstab.datasets.reading.table import Table


@dataclass
class Source:
    """An unpacked file, and what the caller said of it."""

    path: Path
    options: ReadOptions
    limits: ReadLimits
    #: The label, if this file should hold it.
    label: str | None = None
    #: The option that names this file's worksheet.
    worksheet_option: str = "sheet"
    #: The .bim and .fam that go with a PLINK .bed.
    beside: dict[str, Path] = field(default_factory=dict)

    @property
    def worksheet(self) -> str | None:
        return getattr(self.options, self.worksheet_option, None)

    @cached_property
    def start(self) -> bytes:
        return opening_bytes(self.path)

    @cached_property
    def encoding(self) -> str | None:
        """None if the file is not text."""
        return self.options.encoding or detect_encoding(self.path)

    @property
    def text(self) -> TextFile:
        assert self.encoding
        return TextFile(self.path, self.encoding)

    @cached_property
    def opening(self) -> str:
        """The start of the first line that is neither empty nor one of ARFF's comments."""
        lines = islice(self.text.lines(), 100_000) if self.encoding else ()
        return next((line[:200] for _, line in lines if line.strip()[:1] not in ("", "%")), "")


class Format(NamedTuple):
    #: As messages name it.
    title: str
    recognises: Callable[[Source], object]
    #: Gives a Table where the format fixes the layout.
    load: Callable[[Source], RawTable | Table]
    has_worksheets: bool = False
