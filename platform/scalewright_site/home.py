"""Where a site lives: its folder, its published files, its address and its secret key."""

import os
import re
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.parse import urlsplit

from platformdirs import user_data_path

from scalewright import InputError


def default_home() -> Path:
    return user_data_path("scalewright", appauthor=False)


def open_home() -> Path:
    home = Path(os.environ.get("SCALEWRIGHT_HOME") or default_home()).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def file_storage(bucket: str) -> dict[str, Any]:
    """Where published files go: the folder, or an S3 bucket, in which they stay private."""
    if not bucket:
        return {"BACKEND": "django.core.files.storage.FileSystemStorage"}
    from botocore.config import Config  # which takes a fifth of a second

    # Publishing holds a lock while it writes, so it must not wait out boto3's five minutes.
    patience = Config(connect_timeout=3, read_timeout=10, retries={"total_max_attempts": 2})
    options = {"bucket_name": bucket, "client_config": patience}
    return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}


def site_address(url: str) -> tuple[str, list[str]]:
    """The site's address without a final slash, and its host name if it has one."""
    if url and not re.fullmatch(r"https?://[^/?#@\s]+/?", url):
        raise InputError(f"SCALEWRIGHT_URL must be like https://scales.example.org, not '{url}'.")
    return url.rstrip("/"), [host] if (host := urlsplit(url).hostname) else []


def secret_key(home: Path) -> str:
    """This site's own key, made on first use and readable only by its owner."""
    path = home / "secret_key"
    if not path.exists():
        with NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            # Linking fails if another process got there first, so all of them read one key.
            path.hardlink_to(draft.name)
    return path.read_text()
