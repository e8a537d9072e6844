"""Many simulated annotators in one thread, each on a connection of their own.

They send and retry as the annotator's page does. The HTTP is minimal, since this shares its cores
with the server that it measures.
"""

import asyncio
import gc
import random
import re
import resource
import threading
import time
from contextlib import suppress
from typing import NamedTuple

from load.common import LABELS

PACE = 5  # seconds between one person's answers
PATIENCE, FIRST_WAIT, LONGEST_WAIT = 15, 0.5, 8  # the page's own
_DUE = re.compile(rb'song (\d+).*name="position" value="(\d+)"', re.DOTALL)


class Acknowledged(NamedTuple):
    answer: tuple[str, str, str]  # who, the item and the label
    due: float
    at: float


class Crowd:
    """They answer for the length of a `with` block, and leave once their last is acknowledged."""

    def __init__(self, port, addresses):
        self.port, self.addresses = port, addresses
        self.acknowledged = []
        self.seated = self.connected = self.in_flight = self.retries = 0
        self.waiting = {}  # when each unacknowledged answer was due
        self.is_leaving = False
        self.thread = threading.Thread(target=lambda: asyncio.run(self._everyone()), daemon=True)

    def __enter__(self):
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * len(self.addresses)), hard))
        gc.freeze()  # or this process's own pauses would count as the server's
        self.thread.start()
        return self

    def __exit__(self, error, *_):
        self.is_leaving = True
        self.thread.join(0 if error else 2 * PATIENCE)

    def has_caught_up(self, moment):
        """Whether every answer that was due by then has been acknowledged."""
        return all(due > moment for due in list(self.waiting.values()))

    def waits(self, start, end):
        """For the answers due between two moments, the seconds from then until acknowledged."""
        return [each.at - each.due for each in list(self.acknowledged) if start <= each.due < end]

    async def _everyone(self):
        await asyncio.gather(*(self._annotate(*person) for person in self.addresses.items()))

    async def _annotate(self, name, address):
        chance, line = random.Random(name), []
        due = time.monotonic() + chance.uniform(0, PACE)
        await asyncio.sleep(due - time.monotonic())
        page = await self._send(line, address, "", chance)
        self.seated += 1
        while shown := _DUE.search(page):
            while due < time.monotonic():
                due += PACE
            await asyncio.sleep(due - time.monotonic())
            if self.is_leaving:
                break
            label, self.waiting[name] = chance.choice(LABELS), due
            page = await self._send(
                line, address, f"position={int(shown[2])}&label={label}", chance
            )
            answer = name, f"q{int(shown[1])}", label
            self.acknowledged.append(Acknowledged(answer, due, time.monotonic()))
            del self.waiting[name]
        self._hang_up(line)

    async def _send(self, line, address, body, chance):
        wait = FIRST_WAIT
        while True:
            with suppress(OSError, EOFError):
                async with asyncio.timeout(PATIENCE):
                    page = await self._exchange(line, address, body)
                if b'id="stage"' in page:
                    return page
            self._hang_up(line)
            self.retries += 1
            await asyncio.sleep(wait * (0.5 + chance.random()))
            wait = min(2 * wait, LONGEST_WAIT)

    async def _exchange(self, line, address, body):
        if not line:
            line += await asyncio.open_connection("127.0.0.1", self.port)
            self.connected += 1
        reader, writer = line
        writer.write(
            f"{'POST' if body else 'GET'} {address} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            "Content-Type: application/x-www-form-urlencoded\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        self.in_flight += 1
        try:
            head = await reader.readuntil(b"\r\n\r\n")
            length = re.search(rb"(?i)content-length: (\d+)", head)
            return await reader.readexactly(int(length[1]))
        finally:
            self.in_flight -= 1

    def _hang_up(self, line):
        if line:
            line[1].close()
            line.clear()
            self.connected -= 1
