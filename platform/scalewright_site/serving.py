"""The web server, alone or with a worker and a scheduler as for `scalewright serve`."""

import gc
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
lazy import resource

import django
from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import OperationalError, connection

from scalewright import InputError
from scalewright_site.celery import QUEUES, TETHERED, app
from scalewright_site.connections import Server

CONNECTIONS = 4000
MIGRATION_LOCK = 2016


def set_up() -> None:
    django.setup()
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise InputError(f"Cannot reach the database: {error}") from error


def prepare_database() -> None:
    set_up()
    if connection.vendor == "postgresql":  # processes that start together take turns
        connection.cursor().execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
    call_command("migrate", verbosity=0)
    connection.close()
    # Make the embedded queue's tables now, or a worker and a request could race to.
    if settings.CELERY_BROKER_URL.startswith("sqla"):
        with app.connection_for_write() as broker:
            for name in QUEUES.values():
                app.amqp.queues[name](broker.default_channel).declare()


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """Take the port, and return it with its address."""
    ipv6 = ":" in host
    try:
        family = socket.AF_INET6 if ipv6 else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). Choose another with --port."
        ) from error
    everywhere = host in ("0.0.0.0", "::")
    name = socket.gethostname() if everywhere else f"[{host}]" if ipv6 else host
    if not (url := os.environ.get("SCALEWRIGHT_URL", "").rstrip("/")):
        os.environ.setdefault("SCALEWRIGHT_HOSTS", "*" if everywhere else name)
    return listener, url or f"http://{name}:{listener.getsockname()[1]}"


def web_server(listener: socket.socket) -> Server:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    proxy: dict[str, Any] = {}
    if settings.SECURE_SSL_REDIRECT:  # so a proxy is in front, and it alone reaches this port
        proxy = {
            "trusted_proxy": "*",
            "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
        }
    application = get_wsgi_application()
    gc.freeze()  # or every annotator waits whenever the collector walks all the imported code
    return Server(
        application,
        listener,
        threads=8,
        connection_limit=_connection_limit(),
        # Twice the forms' limit, so that a slightly large file gets their explanation.
        max_request_body_size=2 * settings.MAX_UPLOAD_BYTES,
        **proxy,
    )


def _connection_limit() -> int:
    """Most systems let a process open only 1,024 files, unless it asks for more."""
    if sys.platform == "win32":
        return 500
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * CONNECTIONS if hard == resource.RLIM_INFINITY else min(2 * CONNECTIONS, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    return wanted // 2


class Site:
    def __init__(self, url: str) -> None:
        self.url = url
        self.helpers = {role: _start(role) for role in QUEUES}

    def tend(self, seconds: float) -> None:
        """Wait, then replace the worker or the scheduler if it has died."""
        time.sleep(seconds)
        for role, process in self.helpers.items():
            if process.poll() is not None:
                print(f"The {role} stopped. Starting another.", file=sys.stderr)
                self.helpers[role] = _start(role)


def _start(role: str) -> subprocess.Popen[bytes]:
    """It watches this pipe, which closes however this process ends."""
    command = [sys.executable, "-P", "-m", "scalewright_site", role]
    return subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | {TETHERED: "1"})


@contextmanager
def running_site(host: str, port: int) -> Iterator[Site]:
    """Start all three, run the block, then keep serving until interrupted."""
    listener, url = listen(host, port)
    prepare_database()
    site = Site(url)
    try:
        with suppress(KeyboardInterrupt):
            threading.Thread(target=web_server(listener).run, daemon=True).start()
            yield site
            print(f"Data is in {settings.HOME}. Press Ctrl+C to stop.", flush=True)
            while True:
                site.tend(2)
    finally:
        # Nothing is lost by not waiting: an unfinished job is sent again at the next start.
        for process in site.helpers.values():
            process.kill()
            process.wait()
