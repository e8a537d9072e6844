"""The site's own settings, in a folder that lasts as long as the test run."""

import os
import tempfile

_home = tempfile.TemporaryDirectory(prefix="scalewright-tests-")
os.environ["SCALEWRIGHT_HOME"] = _home.name

from scalewright_site.settings import *  # noqa: E402, F403
from scalewright_site.settings import DATABASES, HOME  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # In memory, SQLite would not lock between threads the way it does on disk.
    DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}
PROLIFIC_API = "fake://only/"  # no test may reach the real one, and this cannot be requested
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
