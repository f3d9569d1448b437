"""A text file's lines."""

import codecs
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import chardet

from vimstab.datasets.reading.unpacking import CHUNK_BYTES
from vimstab.errors import InputError, TooLargeError

# A table has too few words to tell code pages apart, so only the commonest is a candidate.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_LONGEST_LINE = 1 << 25


class TextFile:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        self.encoding = encoding or self._detect_encoding()

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, without its ending."""
        with self.path.open(encoding=self.encoding) as stream:
            try:
                lines = iter(partial(stream.readline, _LONGEST_LINE), "")
                for number, line in enumerate(lines, 1):
                    if len(line) == _LONGEST_LINE:
                        raise TooLargeError(
                            f"Line {number} is over the limit of {_LONGEST_LINE:,} characters."
                        )
                    yield number, line.rstrip("\n").removeprefix("\ufeff").replace("\0", "")
            except UnicodeError:
                raise InputError(
                    f"The file is not valid {self.encoding} text. Save it as UTF-8, or name its "
                    "`encoding`."
                ) from None

    def count_lines(self) -> int:
        """Without decoding or keeping any."""
        return sum(chunk.count(b"\n") or chunk.count(b"\r") for chunk in self._chunks())

    def _chunks(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        with self.path.open("rb") as stream:
            yield from iter(partial(stream.read, size), b"")

    def _detect_encoding(self) -> str:
        # The first accent may be far into the file.
        telling = (chunk for chunk in self._chunks(1 << 16) if not chunk.isascii())
        sample = next(telling, None) or next(self._chunks(1 << 12), b"")
        encoding = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise InputError(
                "The file is not in a known format. Send delimited text, xlsx, Parquet, ARFF, GCT, "
                "a GEO series matrix or PLINK .raw."
            )
        return codecs.lookup(encoding).name
