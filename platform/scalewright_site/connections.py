"""Waitress, with a main loop whose cost does not grow with the number of idle connections.

Each annotator's browser keeps one open. Waitress's own loop asks every one of them what it wants,
twice for each request, and with a thousand that costs more than the requests do.
"""

import socket
import time
from contextlib import suppress
from selectors import EVENT_READ, EVENT_WRITE, DefaultSelector
from typing import Any, cast

from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import TcpWSGIServer, create_server

SWEEP = 1  # seconds between looks at every connection, which close those that have timed out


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


class Server:
    def __init__(self, application: Any, listener: socket.socket, **options: Any) -> None:
        self.sockets: dict[int, Any] = {}  # Waitress keeps its connections here, by descriptor
        server = create_server(application, self.sockets, sockets=[listener], **options)
        self.waitress = cast(TcpWSGIServer, server)
        self.waitress.channel_class = _Channel
        self.listener, self.selector = listener.fileno(), DefaultSelector()
        self.watched: dict[int, tuple[object, int]] = {}

    def run(self) -> None:
        """Serve until interrupted, and then let the requests under way finish."""
        busy: set[int] = set()
        swept = -float("inf")
        with self.selector, suppress(KeyboardInterrupt):
            while self.sockets:
                if time.monotonic() - swept >= SWEEP:
                    busy, swept = busy | self.sockets.keys(), time.monotonic()
                # One that is only waiting to read wants nothing else until something comes.
                busy = {fd for fd in busy if self._watch(fd) != EVENT_READ and fd in self.sockets}
                for key, events in self.selector.select(SWEEP):
                    busy.add(key.fd)
                    if events & EVENT_READ:
                        wasyncore.read(key.data)
                    if events & EVENT_WRITE and key.data.connected:
                        wasyncore.write(key.data)
                if self.listener in busy:
                    busy |= self.sockets.keys() - self.watched.keys()
        self.waitress.task_dispatcher.shutdown()

    def _watch(self, fd: int) -> int:
        """Watch for what this socket now wants, and return that."""
        events = 0
        if (each := self.sockets.get(fd)) is not None:
            events = EVENT_READ * bool(each.readable())
            events |= EVENT_WRITE * bool(each.writable() and not each.accepting)
        if self.watched.get(fd) != (each, events):  # a closed one's descriptor is used again
            if self.watched.pop(fd, None):
                self.selector.unregister(fd)
            if events:
                self.selector.register(fd, events, each)
                self.watched[fd] = each, events
        return events
