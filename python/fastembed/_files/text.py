"""A text file, which may be compressed. Its first lines are at hand without decoding the rest."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zipfile
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from .contents import Hints, reading

STANDARD_STREAM = Path("-")
# The format and the layout are judged from this many lines.
HEAD_LINES = 40


def unzip(data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # macOS adds a folder of its own to every archive.
        names = [name for name in archive.namelist() if not re.search("^__MACOSX/|/$", name)]
        if len(names) != 1:
            raise ValueError(f"It holds {len(names)} files, so unpack it first")
        return archive.read(names[0])


DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zst": lambda data: pa.input_stream(pa.py_buffer(data), "zstd").read(),
    ".zip": unzip,
}


def plain_path(path: Path) -> Path:
    """Without the suffix of its compression."""
    return path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path


def read_bytes(path: Path) -> bytes:
    data = sys.stdin.buffer.read() if path == STANDARD_STREAM else path.read_bytes()
    if decompress := DECOMPRESSORS.get(path.suffix.lower()):
        with reading(path, f"one file compressed as {path.suffix}"):
            return decompress(data)
    return data


class Text:
    def __init__(self, path: Path, hints: Hints, data: bytes | None = None) -> None:
        self.path, self._encoding = path, hints.encoding
        self.suffix = plain_path(path).suffix.lower()
        data = read_bytes(path) if data is None else data
        if self._encoding != Hints.encoding:
            data = self._decoded(data, self._encoding).encode()
        data = data.removeprefix(codecs.BOM_UTF8)
        #: The number of the first line that is not skipped.
        self.first_line = 1 + max(hints.skip or 0, 0)
        if re.search(b"\r(?!\n)", data[: end_of_lines(data, self.first_line + HEAD_LINES)]):
            data = with_newlines(data)
        #: UTF-8. Its line ends may be Windows', which `head` and `whole` turn into "\n".
        self.data = data[end_of_lines(data, self.first_line - 1) :]
        self.data += b"\n" * (not self.data.endswith(b"\n"))
        self.head = self._decoded(with_newlines(self.data[: end_of_lines(self.data, HEAD_LINES)]))

    @cached_property
    def whole(self) -> str:
        return self._decoded(with_newlines(self.data))

    def first_lines(self) -> list[str]:
        """Those of the head that are not blank."""
        return [line for line in self.head.split("\n") if line.strip()]

    def has_line(self, pattern: str) -> bool:
        """Whether a line of the head starts with this regular expression."""
        return any(re.match(pattern, line) for line in self.first_lines())

    def numbered_lines(self) -> list[tuple[int, str]]:
        """All that are not blank."""
        lines = enumerate(self.whole.split("\n"), self.first_line)
        return [(number, line) for number, line in lines if line.strip()]

    def edited(self, whole: str) -> "Text":
        """Other text with the same lines, such as this without its comments."""
        text = Text(self.path, Hints(), whole.encode())
        text.first_line = self.first_line
        return text

    def _decoded(self, data: bytes, encoding: str = "utf-8") -> str:
        try:
            return data.decode(encoding)
        except LookupError as error:
            raise ValueError(f"--encoding {encoding} is not a known encoding.") from error
        except UnicodeError as error:
            raise ValueError(
                f"{'The input' if self.path == STANDARD_STREAM else self.path} is not {encoding} "
                "text. Name its encoding, as in --encoding cp1252 or --encoding utf-16, or save "
                "it as UTF-8."
            ) from error


def with_newlines(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def end_of_lines(data: bytes, count: int) -> int:
    """Where the first so many lines end."""
    end = 0
    while count > 0 and end < len(data):
        end, count = data.find(b"\n", end) + 1 or len(data), count - 1
    return end
