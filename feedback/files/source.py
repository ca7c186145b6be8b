"""The bytes of a file, unpacked, and the text in them."""

import gzip
import io
import tempfile
import weakref
import zlib
from typing import IO, Any, BinaryIO

import chardet

from core.errors import Refusal

BLOCK_BYTES = 1 << 18
# Text shrinks about fivefold. A small file may expand further, as a repetitive one is no threat to the disk.
MAX_EXPANSION = 200
ALWAYS_UNPACKED_BYTES = 100_000_000
# Unicode, and what Excel's plain "CSV" means in the Americas and Western Europe. With further code pages to choose
# from, the library takes some short Western files for another alphabet.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
SAMPLE_BYTES = 4_096


class Source:
    """Hands out independent streams over one seekable file."""

    def __init__(self, file: BinaryIO) -> None:
        if not file.seekable():
            raise Refusal("A pipe cannot be read, since its rows are needed twice; save them as a file first.")
        self._file: IO[bytes] = file
        self.size = file.seek(0, io.SEEK_END)
        if self.read_at(0, 2) == b"\x1f\x8b":
            self._unpack()

    def _unpack(self) -> None:
        limit = max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * self.size)
        unpacked = tempfile.TemporaryFile()  # noqa: SIM115 (It lives as long as the source.)
        weakref.finalize(self, unpacked.close)
        try:
            with gzip.open(self.binary()) as packed:
                while block := packed.read(BLOCK_BYTES):
                    unpacked.write(block)
                    if unpacked.tell() > limit:
                        raise Refusal(f"The file expands over {MAX_EXPANSION}-fold; unpack it and import the result.")
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise Refusal("The gzip file is damaged or cut short; download or pack it again.") from error
        self._file, self.size = unpacked, unpacked.tell()

    def read_at(self, offset: int, length: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(length)

    def binary(self) -> io.BufferedReader:
        return io.BufferedReader(_Cursor(self))

    def text(self, encoding: str) -> io.TextIOWrapper:
        """Every kind of line end reads as "\\n", and a byte that the encoding lacks as a lone surrogate."""
        stream = io.TextIOWrapper(self.binary(), encoding, errors="surrogateescape")
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        return stream

    def encoding(self) -> str:
        encoding = chardet.detect(self._sample(), max_bytes=SAMPLE_BYTES, include_encodings=ENCODINGS)["encoding"]
        if not encoding:
            raise Refusal("The file is not text, or is full of control characters; save it as CSV UTF-8 or xlsx.")
        return encoding

    def _sample(self) -> bytes:
        """The first stretch that is more than ASCII, since a large file is never in memory whole."""
        offsets = range(0, self.size, SAMPLE_BYTES // 2)
        start = next((offset for offset in offsets if not self.read_at(offset, SAMPLE_BYTES // 2).isascii()), 0)
        return self.read_at(start, 2 * SAMPLE_BYTES)


class _Cursor(io.RawIOBase):
    """A position of its own in a source. Closing it leaves the caller's file open."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._offset = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self._offset, io.SEEK_END: self._source.size}[whence]
        self._offset = max(0, origin + offset)
        return self._offset

    def readinto(self, buffer: Any) -> int:
        data = self._source.read_at(self._offset, len(buffer))
        buffer[: len(data)] = data
        self._offset += len(data)
        return len(data)
