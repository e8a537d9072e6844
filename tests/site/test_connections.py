import socket
import threading
from http.client import HTTPConnection

import pytest

from scalewright_site import connections


def application(environ, start_response):
    body = b"x" * int(environ["PATH_INFO"][1:]) + environ["wsgi.input"].read()
    start_response("200 OK", [("Content-Length", str(len(body)))])
    return [body]


@pytest.fixture
def serve():
    started = []

    def start(**options):
        listener = socket.create_server(("127.0.0.1", 0))
        server = connections.Server(application, listener, **options)
        (thread := threading.Thread(target=server.run, daemon=True)).start()
        started.append((server, thread))
        return lambda: HTTPConnection(*listener.getsockname(), timeout=20)

    def interrupt():
        raise KeyboardInterrupt

    yield start
    for server, thread in started:
        server.waitress.trigger.handle_read = interrupt
        server.waitress.pull_trigger()
        thread.join(20)
        assert not thread.is_alive()


def fetch(client, size, body=b"", headers=()):
    client.request("POST", f"/{size}", body, dict(headers))
    return client.getresponse().read()


def test_idle_connections_cost_a_request_nothing(serve, monkeypatch):
    monkeypatch.setattr(connections, "SWEEP", 1000)
    connect, asked, readable = serve(), [], connections._Channel.readable
    *idle, busy = clients = [connect() for _ in range(50)]
    assert [fetch(client, 1) for client in clients] == [b"x"] * 50
    monkeypatch.setattr(
        connections._Channel, "readable", lambda self: asked.append(self) or readable(self)
    )
    assert [fetch(busy, 2) for _ in range(50)] == [b"xx"] * 50
    assert 50 <= len(asked) < 1000  # Waitress's own loop asks 5,000 times
    assert [fetch(client, 3) for client in idle] == [b"xxx"] * 49


def test_large_bodies_and_reused_descriptors_need_no_sweep(serve, monkeypatch):
    monkeypatch.setattr(connections, "SWEEP", 1000)
    connect, sent = serve(outbuf_high_watermark=100_000), bytes(range(256)) * 8000
    assert fetch(connect(), 10_000_000, sent) == b"x" * 10_000_000 + sent
    for n in range(1, 60):
        client = connect()
        assert fetch(client, n, headers={"Connection": "close"} if n % 2 else {}) == b"x" * n
        client.close()


def test_a_connection_that_stays_idle_is_closed(serve, monkeypatch):
    monkeypatch.setattr(connections, "SWEEP", 0.02)
    client = serve(channel_timeout=0, cleanup_interval=1)()
    client.connect()
    assert client.sock.recv(1) == b""
