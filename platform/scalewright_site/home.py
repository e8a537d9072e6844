"""The folder that holds a site's database, queue, published files and secret key."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from platformdirs import user_data_path


def default_home() -> Path:
    return user_data_path("scalewright", appauthor=False)


def open_home() -> Path:
    home = Path(os.environ.get("SCALEWRIGHT_HOME") or default_home()).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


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
