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
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from .contents import Hints, reading

Bytes = bytes | memoryview

STANDARD_STREAM = Path("-")
# The format and the layout are judged from this many lines.
HEAD_LINES = 40
LINE_END = re.compile(b"\n")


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


def read_bytes(path: Path) -> Bytes:
    if decompress := DECOMPRESSORS.get(path.suffix.lower()):
        packed = path.read_bytes()
        with reading(path, f"one file compressed as {path.suffix}"):
            return decompress(packed)
    if path == STANDARD_STREAM:
        return sys.stdin.buffer.read()
    # NumPy asks for large pages of memory, which fill four times as fast. It cannot read a pipe.
    return np.fromfile(path, np.uint8).data if path.is_file() else path.read_bytes()


class Text:
    def __init__(self, path: Path, hints: Hints, data: Bytes | None = None) -> None:
        self.path, self._encoding = path, hints.encoding
        self.suffix = plain_path(path).suffix.lower()
        data = read_bytes(path) if data is None else data
        if self._encoding != Hints.encoding:
            data = self._decoded(data, self._encoding).encode()
        if data[: len(codecs.BOM_UTF8)] == codecs.BOM_UTF8:
            data = data[len(codecs.BOM_UTF8) :]
        #: The number of the first line that is not skipped.
        self.first_line = 1 + max(hints.skip or 0, 0)
        if re.search(b"\r(?!\n)", data[: end_of_lines(data, self.first_line + HEAD_LINES)]):
            data = with_newlines(data)
        #: UTF-8. Its line ends may be Windows', which `head` and `whole` turn into "\n".
        self.data = data[end_of_lines(data, self.first_line - 1) :]
        if self.data[-1:] != b"\n":
            self.data = b"".join([self.data, b"\n"])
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

    def _decoded(self, data: Bytes, encoding: str = "utf-8") -> str:
        try:
            return str(data, encoding)
        except LookupError as error:
            raise ValueError(f"--encoding {encoding} is not a known encoding.") from error
        except UnicodeError as error:
            raise ValueError(
                f"{'The input' if self.path == STANDARD_STREAM else self.path} is not {encoding} "
                "text. Name its encoding, as in --encoding cp1252 or --encoding utf-16, or save "
                "it as UTF-8."
            ) from error


def with_newlines(data: Bytes) -> bytes:
    data = bytes(data)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def end_of_lines(data: Bytes, count: int) -> int:
    """Where the first so many lines end."""
    ends = [0, *(found.end() for found in islice(LINE_END.finditer(data), count))]
    return ends[-1] if len(ends) > count else len(data)
