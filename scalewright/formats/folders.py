"""See a folder and a `.zip` of it alike. Nothing is unpacked onto the disk."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePath

from scalewright.errors import InputError
from scalewright.formats.files import Source, name_of, read_bytes, require_size

MAX_FILES = 100_000

# A password raises the last.
_BROKEN = (zipfile.BadZipFile, zlib.error, ValueError, OSError, RuntimeError)


def is_folder(source: Source) -> bool:
    is_path = isinstance(source, str | os.PathLike) and Path(source).is_dir()
    return is_path or name_of(source).lower().endswith(".zip")


class Folder:
    """Paths start with the folder's own name, or the archive's."""

    def __init__(self, source: Source) -> None:
        self.name, self._unpacked = name_of(source), 0
        self._files: dict[PurePath, Path | zipfile.ZipInfo]
        if isinstance(source, str | os.PathLike) and Path(source).is_dir():
            top = Path(source).resolve()
            self.name = top.name
            # Unlike rglob, this goes one step into links, which is how logs are often gathered.
            found = {*top.rglob("*"), *top.glob("*/*")}
            self._files = {top.name / p.relative_to(top): p for p in found if p.is_file()}
            return
        data = read_bytes(source)
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        except _BROKEN as error:
            raise InputError(f"{self.name} is not a zip file that can be read.") from error
        parts = self._archive.infolist()
        require_size(self.name, sum(part.file_size for part in parts))
        if len(parts) > MAX_FILES:
            raise InputError(f"{self.name} has more than the limit of {MAX_FILES:,} files.")
        self._files = {
            PurePath(self.name[:-4], part.filename.replace("\\", "/").lstrip("/")): part
            for part in parts
        }

    def find(self, name: re.Pattern[str]) -> list[PurePath]:
        """Hidden files are passed over, among them the copies that macOS and Jupyter make."""
        return sorted(
            path
            for path in self._files
            if name.fullmatch(path.name) and not any(p.startswith(".") for p in path.parts[1:])
        )

    def contents(self) -> Iterator[bytes]:
        return map(self.read, self._files)

    def read(self, path: PurePath) -> bytes:
        if isinstance(file := self._files[path], Path):
            return read_bytes(file)
        # Python unpacks the other methods without a bound, whatever size the archive declares.
        if file.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"Cannot read {path}: pack {self.name} as an ordinary zip file.")
        try:
            with self._archive.open(file) as packed:
                data = read_bytes(packed)
        except InputError:
            raise
        except _BROKEN as error:
            raise InputError(f"Cannot read {path}: it is damaged, or has a password.") from error
        self._unpacked += len(data)  # a .gz inside is larger than the archive says
        require_size(self.name, self._unpacked)
        return data
