"""Where a site lives: its folder, its published files, its mail server and its secret key."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.parse import unquote, urlsplit

from platformdirs import user_data_path
lazy from botocore.config import Config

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
    # Publishing holds a lock while it writes, so it must not wait out boto3's five minutes.
    patience = Config(connect_timeout=3, read_timeout=10, retries={"total_max_attempts": 2})
    options = {"bucket_name": bucket, "client_config": patience}
    return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}


def mailer(url: str) -> dict[str, Any]:
    server = urlsplit(url)
    options = {
        "host": server.hostname or "localhost",
        "port": server.port,
        "username": unquote(server.username or ""),
        "password": unquote(server.password or ""),
        "use_tls": server.scheme == "smtp+tls",
        "use_ssl": server.scheme == "smtp+ssl",
        "timeout": 15,
    }
    return {"BACKEND": "django.core.mail.backends.smtp.EmailBackend", "OPTIONS": options}


def require_secret_key(*, is_shared: bool) -> None:
    """A database that is elsewhere has its key already, so a new folder must not make one up.

    Processes that may be on different machines cannot go by their folders at all.
    """
    if not os.environ.get("DATABASE_URL") or os.environ.get("SCALEWRIGHT_SECRET_KEY"):
        return
    wanted = "Set SCALEWRIGHT_SECRET_KEY, to the same long secret in every process."
    if not (path := open_home() / "secret_key").exists():
        raise InputError(wanted)
    if is_shared:
        raise InputError(
            f"{wanted} If this site was served or restored from here, it is in {path}."
        )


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
