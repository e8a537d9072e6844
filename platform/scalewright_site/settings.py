"""Settings. With no environment variables they run on a laptop; docs/running.md lists them."""

from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ

from scalewright_site.home import file_storage, mailer, open_home, secret_key
from scalewright_site.variables import variable

django_stubs_ext.monkeypatch()  # lets Django's classes take type parameters

env = environ.Env()
HOME = open_home()

# A wheel has templates/ and static/ inside this package; a checkout has them at its top.
_PACKAGE = Path(__file__).parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent.parent

SECRET_KEY = env.str("SCALEWRIGHT_SECRET_KEY", "") or secret_key(HOME)
DEBUG = env.bool("SCALEWRIGHT_DEBUG", False)
SITE_URL = variable("SCALEWRIGHT_URL").rstrip("/")
_host = urlsplit(SITE_URL).hostname or "localhost"
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    _host,
    *env.str("SCALEWRIGHT_HOSTS", "").replace(",", " ").split(),
]
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []

SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SITE_URL.startswith("https:")
SECURE_REDIRECT_EXEMPT = ["^healthz/all$"]  # a monitor on the same machine skips the proxy
SECURE_HSTS_SECONDS = 365 * 24 * 3600 * SECURE_SSL_REDIRECT
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "ninja",  # so that the API's docs page comes from here, not from a CDN
    "annotations",
    "scales",
    "scalewright_site",
]
MIDDLEWARE = [
    "scalewright_site.middleware.request_log",
    "scalewright_site.middleware.content_security_policy",
    "scalewright_site.middleware.straight_to_health",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.common.CommonMiddleware",
    "scalewright_site.middleware.straight_to_annotators",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    # Every page needs a sign-in unless its view says otherwise.
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "scalewright_site.urls"
TEMPLATE_ROOT = _ASSETS / "templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [TEMPLATE_ROOT],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

DATABASES: dict[str, dict[str, Any]] = {
    "default": env.db_url_config(_database)
    if (_database := variable("DATABASE_URL"))
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "scalewright.sqlite3"}
}
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # Writers queue for the lock at the start, instead of failing halfway when another has it.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
    }
else:
    # Only an answer's queries are ever prepared. The URL's own options come first.
    _options = {"prepare_threshold": 5, "connect_timeout": 10}
    DATABASES["default"]["OPTIONS"] = _options | DATABASES["default"].get("OPTIONS", {})

CELERY_BROKER_URL = variable("REDIS_URL") or f"sqla+sqlite:///{HOME / 'queue.sqlite3'}"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
if variable("REDIS_URL"):
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "socket_connect_timeout": 2,
        "socket_timeout": 5,
        "max_retries": 0,
    }
# Job rows hold results and are sent again if lost, so a request never waits on the broker.
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False

AUTH_USER_MODEL = "annotations.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "home"

# A mailed link must not take its host from a request, which a stranger could have sent.
SENDS_MAIL = bool(variable("EMAIL_URL") and SITE_URL)
MAILERS = {"default": mailer(variable("EMAIL_URL"))}
DEFAULT_FROM_EMAIL = env.str("SCALEWRIGHT_MAIL_FROM", "") or f"scalewright@{_host}"

MEDIA_ROOT = HOME / "files"
MAX_UPLOAD_BYTES = 50_000_000
DATA_UPLOAD_MAX_MEMORY_SIZE = 10_000_000  # a request through the API may name every item
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static", str(files("scalewright.report") / "static")]
WHITENOISE_USE_FINDERS = True  # so there is no collectstatic step
WHITENOISE_MAX_AGE = 365 * 24 * 3600
# Each process's own, for studies' figures. A large study's take a megabyte or two.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "TIMEOUT": 3600,
        "OPTIONS": {"MAX_ENTRIES": 50},
    }
}
STORAGES = {
    "default": file_storage(env.str("SCALEWRIGHT_S3_BUCKET", "")),
    "staticfiles": {"BACKEND": "scalewright_site.assets.VersionedStorage"},
}
DAILY_SUBMISSIONS = int(variable("SCALEWRIGHT_DAILY_SUBMISSIONS") or 5)  # per account, on a key

PROLIFIC_API = env.str("SCALEWRIGHT_PROLIFIC_API", "https://api.prolific.com/api/v1/")

TIME_ZONE = "UTC"
USE_I18N = False
_STRUCTURED = variable("SCALEWRIGHT_LOG").lower() == "json"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"ours": {"class": f"scalewright_site.logs.{'Json' if _STRUCTURED else 'Text'}"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "ours"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        **{
            name: {"level": "INFO" if _STRUCTURED else "WARNING"}
            for name in ("scalewright_site", "annotations")
        },
        "django.request": {"level": "ERROR"},
        "urllib3": {"level": "ERROR"},  # a failed call to Prolific is shown on its page
        "waitress.queue": {"level": "ERROR"},
    },
}
