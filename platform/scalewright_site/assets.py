"""Static files whose addresses change with their content, so that browsers ask for each once."""

import zlib
from functools import cache
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles import finders
from django.core.files.storage import Storage


@cache
def _address(name: str) -> str:
    path = finders.find(name)
    version = zlib.crc32(Path(path).read_bytes()) if path else 0
    return f"{settings.STATIC_URL}{name}?v={version:x}"


class VersionedStorage(Storage):
    def url(self, name: str | None) -> str:
        return (_address.__wrapped__ if settings.DEBUG else _address)(name or "")
