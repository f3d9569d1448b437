"""Compressed files, unpacked to disk under a cap, and the limits on a table's size."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from vimstab.datasets.reading.limits import check_unpacked_size
from vimstab.datasets.reading.options import ReadLimits
from vimstab.errors import InputError, TooLargeError

_Opener = Callable[[Path], Any]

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
        compression, openers = _openers(file, start, limits)
    if not openers:
        yield Unpacked(file, None)
        return
    with TemporaryDirectory(prefix="vimstab-") as folder:
        targets = [Path(folder, f"unpacked{suffix}") for suffix in openers]
        for target, opener in zip(targets, openers.values(), strict=True):
            with target.open("wb") as output:
                for chunk in _chunks(opener, file, f"{compression} file"):
                    check_unpacked_size(output.tell() + len(chunk), limits)
                    output.write(chunk)
        yield Unpacked(targets[0], compression)


def opening_bytes(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(512)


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


def _chunks(opener: _Opener, file: Path, what: str) -> Iterator[bytes]:
    with refusing_damage(what), opener(file) as stream:
        while chunk := stream.read(CHUNK_BYTES):
            yield chunk


def _openers(file: Path, start: bytes, limits: ReadLimits) -> tuple[str | None, dict[str, _Opener]]:
    """The compression, and how to open each file inside, by the suffix to give it."""
    if start.startswith(b"\x1f\x8b"):
        return "gzip", {"": gzip.open}
    if start.startswith(b"BZh") and start[4:10] == b"1AY&SY":
        return "bzip2", {"": bz2.open}
    if start.startswith(b"\xfd7zXZ"):
        return "xz", {"": lzma.open}
    if not start.startswith(b"PK\x03\x04"):
        return None, {}
    with zipfile.ZipFile(file) as archive:
        members = _data_members(archive)
    check_unpacked_size(sum(member.file_size for member in members.values()), limits)
    return "zip", {suffix: partial(_open_member, member) for suffix, member in members.items()}


def _data_members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Its only file, PLINK's three, or the table in a QIIME 2 artifact. None in a workbook."""
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not member.filename.startswith("__MACOSX")
    ]
    if len(members) == 1:
        return {"": members[0]}
    for suffixes in (".bed", ".bim", ".fam"), (".biom",):
        found = [[one for one in members if one.filename.lower().endswith(end)] for end in suffixes]
        if all(len(alike) == 1 for alike in found):
            return {suffix: member for suffix, (member,) in zip(suffixes, found, strict=True)}
    return {}


def _open_member(member: zipfile.ZipInfo, file: Path) -> Any:
    return zipfile.ZipFile(file).open(member)
