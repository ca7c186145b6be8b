"""The bytes of a file, unpacked, and the text in them."""

import gzip
import io
import tempfile
import weakref
import zlib
from typing import IO, Any, BinaryIO

import charset_normalizer

from core.errors import Refusal

BLOCK_BYTES = 1 << 18
# Text shrinks about fivefold. A small file may expand further, as a repetitive one is no threat to the disk.
MAX_EXPANSION = 200
ALWAYS_UNPACKED_BYTES = 100_000_000
# Unicode, and what Excel's plain "CSV" means in the Americas and Western Europe, likeliest first. With more
# candidates, or by its own ranking, the library reads some short files as another alphabet.
ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]
UNMARKED_UTF_16 = ["utf_16_le", "utf_16_be"]  # Any bytes decode as these, but a real table has zero bytes.


class Source:
    """Hands out independent streams over one seekable file, and remembers how far the latest read got."""

    def __init__(self, file: BinaryIO) -> None:
        self._file: IO[bytes] = file
        self.size = file.seek(0, io.SEEK_END)
        self.position = 0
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
        data = self._file.read(length)
        self.position = offset + len(data)
        return data

    def binary(self) -> io.BufferedReader:
        return io.BufferedReader(_Cursor(self))

    def text(self, encoding: str) -> io.TextIOWrapper:
        """Every kind of line end reads as "\\n", and a byte that the encoding lacks as a lone surrogate."""
        stream = io.TextIOWrapper(self.binary(), encoding, errors="surrogateescape")
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        return stream

    def encoding(self) -> str:
        block = self._telling_block()
        candidates = ENCODINGS + UNMARKED_UTF_16 if 0 in block else ENCODINGS
        matches = charset_normalizer.from_bytes(
            block, cp_isolation=candidates, threshold=0.5, preemptive_behaviour=False
        )
        if not matches:
            raise Refusal("The file is not text in a known encoding; save it as CSV UTF-8 or xlsx.")
        return min((match.encoding for match in matches), key=candidates.index)

    def _telling_block(self) -> bytes:
        """The first stretch of the file that is more than ASCII, which reads alike in most encodings."""
        stream = self.binary()
        while block := bytearray(stream.read(BLOCK_BYTES)):
            if not block.isascii() or 0 in block:
                # Read on to where no encoding is in the middle of a character.
                while not (block[-4:].isascii() or block[-1] in b"\r\n" or len(block) > 16 * BLOCK_BYTES):
                    if not (more := stream.read(4)):
                        break
                    block += more
                return bytes(block)
        return b""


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
