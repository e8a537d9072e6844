import re
import socket
import subprocess
import time
from http.client import HTTPConnection, HTTPException
from http.cookies import SimpleCookie
from urllib.parse import urlencode

import psutil

LABELS = ["entailment", "neutral", "contradiction"]
ITEMS = [
    {
        "id": f"q{n}",
        "premise": f"A man in a grey coat is playing song {n} on a guitar in a crowded park.",
        "hypothesis": "Somebody is making music outdoors.",
        "gold": LABELS[n % 3],
    }
    for n in range(90)
]


def cpu_seconds(process):
    root = psutil.Process(process.pid)
    return sum(sum(each.cpu_times()[:4]) for each in [root, *root.children(recursive=True)])


class Browser(HTTPConnection):
    """One kept-alive connection, with cookies."""

    def __init__(self, port):
        super().__init__("127.0.0.1", port, timeout=120)
        self.cookies, self.requests, self.received = SimpleCookie(), 0, 0

    def fetch(self, path, body=None, headers=(), expect=200):
        headers = {"Cookie": self.cookies.output([], "", ";").strip(), **dict(headers)}
        if isinstance(body, dict):
            body, headers["Content-Type"] = urlencode(body), "application/x-www-form-urlencoded"
        self.request("GET" if body is None else "POST", path, body and body.encode(), headers)
        self.reply = self.getresponse()
        content = self.reply.read()
        self.requests += 1
        self.received += len(content) + len(str(self.reply.headers))
        for line in self.reply.headers.get_all("Set-Cookie", []):
            self.cookies.load(line)
        if self.reply.status != expect:
            raise HTTPException(f"{path} answered {self.reply.status}")
        return content.decode(errors="replace")


class Site:
    """A server process on a free loopback port, for the length of a `with` block."""

    environment = None

    def __enter__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        log = self.folder / "server.log"
        with log.open("w") as output:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, env=self.environment, stdout=output, stderr=output
            )
        while self.process.poll() is None:
            try:
                Browser(self.port).fetch("/")
                break
            except ConnectionError:
                time.sleep(0.1)
        else:
            raise SystemExit(log.read_text())
        # A worker may still be importing, which is not the cost of any answer.
        spent = -1
        while (now := cpu_seconds(self.process)) - spent > 0.05:
            spent = now
            time.sleep(0.5)
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()

    def first_page_bytes(self):
        """From the link to the first item, with its scripts, styles and headers."""
        person = self.join("weighed")
        for path in set(
            re.findall(r'<(?:script|link)[^>]* (?:src|href)="(/[^/"][^"]*)"', person.html)
        ):
            person.browser.fetch(path)
        return person.browser.received
