"""Run the web server and a worker together, for `scalewright serve` and `scalewright demo`."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import cast

import django
from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from waitress.channel import HTTPChannel
from waitress.server import TcpWSGIServer, create_server

from scalewright import InputError
from scalewright_site.celery import TETHERED, app

WORKER = [
    *(sys.executable, "-P", "-m", "celery", "--quiet", "--app", "scalewright_site.celery"),
    *("worker", "--pool", "threads", "--concurrency", "2", "--loglevel", "WARNING"),
    *("--without-gossip", "--without-mingle", "--without-heartbeat"),
]


class _Channel(HTTPChannel):
    def writable(self) -> bool:
        """Not while a request's thread is sending, which wakes the main loop if it needs to.

        Otherwise the loop spins on this socket, holding the interpreter lock that the thread is
        waiting for. With a hundred annotators, that is five times the cost of their requests.
        """
        if 0 < self.total_outbufs_len <= self.adj.outbuf_high_watermark:
            if not self.outbuf_lock.acquire(blocking=False):
                return False
            self.outbuf_lock.release()
        return bool(super().writable())


def prepare_database() -> None:
    django.setup()
    call_command("migrate", verbosity=0)


class Site:
    def __init__(self, url: str) -> None:
        self.url = url
        self.worker = _start_worker()

    def tend(self, seconds: float) -> None:
        """Wait, then replace the worker if it has died."""
        time.sleep(seconds)
        if self.worker.poll() is not None:
            print("The worker stopped. Starting another.", file=sys.stderr)
            self.worker = _start_worker()


def _start_worker() -> subprocess.Popen[bytes]:
    """The worker watches this pipe, which closes however this process ends."""
    return subprocess.Popen(WORKER, stdin=subprocess.PIPE, env=os.environ | {TETHERED: "1"})


@contextmanager
def running_site(host: str, port: int) -> Iterator[Site]:
    """Start both, run the block, then keep serving until interrupted."""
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
    os.environ.setdefault("SCALEWRIGHT_HOSTS", "*" if everywhere else name)

    prepare_database()
    _prepare_queue()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    site = Site(f"http://{name}:{listener.getsockname()[1]}")
    try:
        with suppress(KeyboardInterrupt):
            server = create_server(
                get_wsgi_application(),
                sockets=[listener],
                threads=8,
                # Each annotator's browser keeps a connection open, and select() cannot watch many.
                connection_limit=900,
                asyncore_use_poll=True,
                # Twice the forms' limit, so that a slightly large file gets their explanation.
                max_request_body_size=2 * settings.MAX_UPLOAD_BYTES,
            )
            cast(TcpWSGIServer, server).channel_class = _Channel
            threading.Thread(target=server.run, daemon=True).start()
            yield site
            print(f"Data is in {settings.HOME}. Press Ctrl+C to stop.", flush=True)
            while True:
                site.tend(2)
    finally:
        # Nothing is lost by not waiting: an unfinished job is sent again at the next start.
        site.worker.kill()
        site.worker.wait()


def _prepare_queue() -> None:
    """Make the embedded queue's tables now, or the worker and a request could race to."""
    if settings.CELERY_BROKER_URL.startswith("sqla"):
        with app.connection_for_write() as connection:
            app.amqp.default_queue(connection.default_channel).declare()
