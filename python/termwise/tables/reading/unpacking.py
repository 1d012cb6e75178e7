"""A file's bytes, out of any compression, where they can be read more than once."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import IO

from ..columns import list_names

ZIP = b"PK\x03\x04"
_COMPRESSION = {b"\x1f\x8b": "gzip", b"\xfd7zXZ": "lzma", **{b"BZh%d1AY" % level: "bz2" for level in range(1, 10)}}
# Tables shrink about tenfold. A file that swells beyond both of these is refused before it fills the disk.
_MAX_EXPANSION = 200
_FREE_BYTES = 128 << 20
_COPY_BYTES = 1 << 20


def open_bytes(path: str) -> IO[bytes]:
    """The file at `path`, or standard input for "-"."""
    file = sys.stdin.buffer if path == "-" else open(path, "rb")  # noqa: SIM115
    return file if path != "-" and file.seekable() else spool(file)


def opening(file: IO[bytes]) -> bytes:
    """The bytes that tell a file's kind."""
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    return start


def unpack(file: IO[bytes]) -> IO[bytes]:
    """The content of a compressed file or of an archive of one file. Any other file is returned as it is."""
    start = opening(file)
    for magic, module in _COMPRESSION.items():
        if start.startswith(magic):
            with file:
                return spool(import_module(module).open(file), file)
    if start.startswith(ZIP):
        archive = import_module("zipfile").ZipFile(file)
        members = archive.infolist()
        _limit(sum(member.file_size for member in members), sum(member.compress_size for member in members))
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(names) == 1:
            with file:
                return spool(archive.open(names[0]))
        if not {"[Content_Types].xml", "mimetype"}.intersection(names):
            raise ValueError(f"the archive must hold one table, but holds {list_names(names)}")
    return file


def spool(stream: IO[bytes] | IO[str], packed: IO[bytes] | None = None) -> IO[bytes]:
    """A stream in a temporary file, with text as UTF-8. `packed` is the compressed file that it comes from."""
    copy: IO[bytes] = import_module("tempfile").TemporaryFile()
    while piece := stream.read(_COPY_BYTES):
        copy.write(piece.encode() if isinstance(piece, str) else piece)
        if packed is not None:
            _limit(copy.tell(), packed.tell())
    copy.seek(0)
    return copy


def _limit(unpacked: int, packed: int) -> None:
    if unpacked > max(_FREE_BYTES, _MAX_EXPANSION * packed):
        raise ValueError(
            f"it unpacks to over {_FREE_BYTES >> 20} MiB and over {_MAX_EXPANSION} times its size, which is the limit; "
            "if that is meant, unpack it first"
        )
