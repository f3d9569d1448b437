"""Compressed files, unpacked to disk under a cap, and the limits on a table's size."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from vimstab.datasets.reading.limits import check_unpacked_size
from vimstab.datasets.reading.options import ReadLimits
from vimstab.errors import InputError, TooLargeError

CHUNK_BYTES = 1 << 20
# zipfile raises RuntimeError for a password or an unknown method, ValueError for a bad offset.
_DAMAGED = (
    OSError, EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile
)  # fmt: skip


class Unpacked(NamedTuple):
    path: Path
    compression: str | None


@contextmanager
def unpacked(file: Path, limits: ReadLimits) -> Iterator[Unpacked]:
    try:
        size, start = file.stat().st_size, opening_bytes(file)
    except OSError as error:
        raise InputError(f"The file {str(file)!r} cannot be opened: {error.strerror}.") from None
    if size > limits.max_file_bytes:
        raise TooLargeError(f"The file has {size:,} bytes; the limit is {limits.max_file_bytes:,}.")
    with refusing_damage("archive"):
        compression, opener = _opener(file, start, limits)
    if opener is None:
        yield Unpacked(file, None)
        return
    with TemporaryDirectory(prefix="vimstab-") as folder:
        target = Path(folder, "unpacked")
        with target.open("wb") as output:
            for chunk in _chunks(opener, file, f"{compression} file"):
                check_unpacked_size(output.tell() + len(chunk), limits)
                output.write(chunk)
        yield Unpacked(target, compression)


def opening_bytes(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(16)


@contextmanager
def refusing_damage(what: str, *errors: type[BaseException]) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A Rust parser's panic is no Exception, and each library has its own class for it.
        is_damage = (
            isinstance(error, (*_DAMAGED, *errors)) or type(error).__name__ == "PanicException"
        )
        if isinstance(error, InputError) or not is_damage:
            raise
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"The {what} is damaged or cut short ({cause}).") from None


def _chunks(opener: Callable[[Path], Any], file: Path, what: str) -> Iterator[bytes]:
    with refusing_damage(what), opener(file) as stream:
        while chunk := stream.read(CHUNK_BYTES):
            yield chunk


def _opener(
    file: Path, start: bytes, limits: ReadLimits
) -> tuple[str | None, Callable[[Path], Any] | None]:
    if start.startswith(b"\x1f\x8b"):
        return "gzip", gzip.open
    if start.startswith(b"BZh") and start[4:10] == b"1AY&SY":
        return "bzip2", bz2.open
    if start.startswith(b"\xfd7zXZ"):
        return "xz", lzma.open
    if start.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(file) as archive:
            members = [
                member
                for member in archive.infolist()
                if not member.is_dir() and not member.filename.startswith("__MACOSX")
            ]
        if len(members) == 1:
            check_unpacked_size(members[0].file_size, limits)
            return "zip", lambda path: zipfile.ZipFile(path).open(members[0])
    return None, None
