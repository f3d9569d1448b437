"""A text file's lines."""

import codecs
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import chardet

from vimstab.datasets.reading.formats.unpacking import CHUNK_BYTES
from vimstab.errors import InputError, TooLargeError

# A table has too few words to tell code pages apart, so only the commonest is a candidate.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
# The first accent may be far into the file.
_JUDGED_BYTES = 1 << 25
LONGEST_LINE = 1 << 25


class TextFile:
    def __init__(self, path: Path, encoding: str) -> None:
        self.path = path
        self.encoding = encoding

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, without its ending."""
        with self.path.open(encoding=self.encoding) as stream:
            try:
                lines = iter(partial(stream.readline, LONGEST_LINE), "")
                for number, line in enumerate(lines, 1):
                    if len(line) == LONGEST_LINE:
                        raise TooLargeError(
                            f"Line {number} is over the limit of {LONGEST_LINE:,} characters."
                        )
                    yield number, line.rstrip("\n").removeprefix("\ufeff").replace("\0", "")
            except UnicodeError:
                raise InputError(
                    f"The file is not valid {self.encoding} text. Save it as UTF-8, or name its "
                    "`encoding`.",
                    "encoding",
                ) from None

    def count_lines(self) -> int:
        """Without decoding or keeping any."""
        with self.path.open("rb") as stream:
            chunks = iter(partial(stream.read, CHUNK_BYTES), b"")
            return sum(chunk.count(b"\n") or chunk.count(b"\r") for chunk in chunks)


def detect_encoding(path: Path) -> str | None:
    """None if the file is not text."""
    with path.open("rb") as stream:
        opening = stream.read(_JUDGED_BYTES)
    found = chardet.detect(opening, max_bytes=_JUDGED_BYTES, include_encodings=_ENCODINGS)
    name = found["encoding"]
    # If an accent does come later, UTF-8 is either right or an error; a code page may garble it.
    return "utf-8" if name == "ascii" else name and codecs.lookup(name).name
