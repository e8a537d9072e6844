"""Log records as JSON lines, without the secrets that addresses hold."""

import json
import logging
import re
from datetime import UTC, datetime

FIELDS = ("method", "route", "status", "ms", "user", "job", "task", "attempt")
# Whoever has one of these addresses can act as its owner.
_PRIVATE = re.compile(r"(/(?:annotate|join|enter|sign-in/\d+)/)[\w-]{10,}")


class Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _PRIVATE.sub(r"\1…", self.write(record))

    def write(self, record: logging.LogRecord) -> str:
        return super().format(record)


class Json(Text):
    def write(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **{name: getattr(record, name) for name in FIELDS if hasattr(record, name)},
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)
