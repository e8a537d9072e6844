"""Prolific's HTTP API, and the keeping of researchers' tokens for it."""

import base64
import json
from collections.abc import Iterator
from itertools import count
from typing import Any

import urllib3
from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.utils.crypto import salted_hmac
from django.views.decorators.debug import sensitive_variables

from annotations.actions import Refused
from annotations.models import ProlificAccount

PAGE_SIZE = 100  # the most that Prolific gives
TIMEOUT, BACKOFF = 20.0, 1.0  # seconds
AT_THE_DOOR = 5.0  # someone is waiting for the page

_POOL = urllib3.PoolManager()


class ProlificError(Refused):
    """Prolific refused, so nothing happened there."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class TryLater(ProlificError):
    """Prolific could not be reached, or is busy. Nothing happened there."""


class Uncertain(TryLater):
    """There was no clear reply, and Prolific may have acted all the same."""


def _cipher() -> Fernet:
    key = salted_hmac("scalewright.prolific", "token", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))


@sensitive_variables()
def seal(token: str) -> str:
    return _cipher().encrypt(token.encode()).decode()


class Client:
    def __init__(self, account: ProlificAccount, *, hurried: bool = False) -> None:
        self.account, self.hurried = account, hurried

    def get(self, path: str, **query: object) -> Any:
        return self._send("GET", path, fields={name: str(value) for name, value in query.items()})

    def post(self, path: str, **body: object) -> Any:
        return self._send("POST", path, json=body)

    def listed(self, path: str, **query: object) -> Iterator[Any]:
        """Every result, page by page. The page after the last would be a 404."""
        for page in count(1):
            reply = self.get(path, **query, page=page, page_size=PAGE_SIZE)
            yield from reply["results"]
            if not ((reply.get("_links") or {}).get("next") or {}).get("href"):
                return

    @sensitive_variables()
    def _send(self, method: str, path: str, **content: Any) -> Any:
        try:
            token = _cipher().decrypt(self.account.sealed_token).decode()
        except InvalidToken:
            raise ProlificError(f"{self.account} has no token. Enter it again.") from None
        # After a 429 nothing has happened. After anything else, only reading is safe to repeat.
        retry = urllib3.Retry(
            total=1 if self.hurried else 4,
            read=None if method == "GET" else 0,
            other=0,
            status_forcelist=[429, 500, 502, 503, 504] if method == "GET" else [429],
            allowed_methods=None,
            backoff_factor=BACKOFF,
            respect_retry_after_header=False,  # which would also repeat a POST after a 503
            raise_on_status=False,
        )
        try:
            reply = _POOL.request(
                method,
                settings.PROLIFIC_API + path,
                headers={"Authorization": f"Token {token}"},
                timeout=min(TIMEOUT, AT_THE_DOOR) if self.hurried else TIMEOUT,
                retries=retry,
                redirect=False,
                **content,
            )
        except urllib3.exceptions.HTTPError as error:
            if isinstance(getattr(error, "reason", None), urllib3.exceptions.ConnectTimeoutError):
                raise TryLater("Prolific could not be reached.") from None
            raise Uncertain("Prolific did not answer in time.") from None
        return _content(reply.status, reply.data.decode(errors="replace").replace(token, "…"))


def _content(status: int, text: str) -> Any:
    try:
        content = json.loads(text or "{}")
    except ValueError:
        content = None
    if 200 <= status < 300 and content is not None:
        return content
    if status == 429:
        raise TryLater("Prolific is busy, and asks us to wait.", status)
    if not 400 <= status < 500:
        raise Uncertain(f"Prolific gave no usable reply (HTTP {status}).", status)
    raise ProlificError(f"Prolific refused (HTTP {status}): {_complaint(content)[:500]}", status)


def _complaint(content: Any) -> str:
    """Errors come with or without a wrapper, and their detail as text or by field."""
    if isinstance(content, dict):
        if inner := content.get("error") or content.get("detail") or content.get("title"):
            return _complaint(inner)
        return " ".join(f"{name}: {_complaint(value)}" for name, value in content.items())
    if isinstance(content, list):
        return " ".join(map(_complaint, content))
    return str(content or "it gave no reason.").replace("\0", "")
