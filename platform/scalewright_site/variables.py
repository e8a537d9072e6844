"""Environment variables that have a form to keep to."""

import os
import re

from scalewright import InputError

_HOST = r"(\[[^\]]*\]|[^/?#@:,]*)(:\d+)?"
_SERVER = rf"://([^/?#]*@)?{_HOST}(,{_HOST})*"
_QUERY = r"(\?.*)?"
_ESCAPES = "In a password, write / as %2F, ? as %3F and # as %23."

_FORMS = {
    "SCALEWRIGHT_URL": (r"https?://[^/?#@\s]+/?", "like https://scales.example.org, with no path."),
    "DATABASE_URL": (
        rf"postgres(ql)?{_SERVER}(/[^@?#]*)?{_QUERY}|sqlite://.+",
        f"like postgres://user:password@host/name. {_ESCAPES}",
    ),
    "REDIS_URL": (rf"rediss?{_SERVER}(/\d*)?{_QUERY}", f"like redis://host:6379/0. {_ESCAPES}"),
    "EMAIL_URL": (
        rf"smtp(\+tls|\+ssl)?://([^/?#]*@)?{_HOST}/?",
        f"like smtp+tls://user:password@host:587. {_ESCAPES}",
    ),
    "SCALEWRIGHT_DAILY_SUBMISSIONS": ("[0-9]+", "a whole number."),
    "SCALEWRIGHT_LOG": ("(?i)json|text", "json or text."),
}


def variable(name: str) -> str:
    """Blank if it is not set. An error does not repeat the value, which may hold a password."""
    value, (pattern, form) = os.environ.get(name, "").strip(), _FORMS[name]
    if value and not re.fullmatch(pattern, value):
        raise InputError(f"{name} must be {form}")
    return value
