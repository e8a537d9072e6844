"""A deployed site as real processes on loopback ports, each of which can be killed and started."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPException
from pathlib import Path

import psycopg
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from load.bucket import Bucket
from load.common import Browser

WORKERS = ("worker-1", "worker-2")
PATIENCE = 90  # seconds


def wait_for(condition, every=0.05):
    """Whatever `condition` returns once that is true, or None if patience runs out."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(OSError, HTTPException, psycopg.OperationalError, redis.ConnectionError):
            if found := condition():
                return found
        time.sleep(every)
    return None


def _program(name):
    """Debian keeps PostgreSQL's programs off the path."""
    installed = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return shutil.which(name) or (installed or sys.exit(f"Install {name} first."))[-1]


class Cluster:
    def __init__(self, folder, bucket):
        self.folder, self.bucket, self.processes = folder, bucket, {}
        with ExitStack() as probes:  # all held at once, so that they differ
            self.port, database, broker = (
                probes.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
                for _ in range(3)
            )
        self.redis = redis.Redis("127.0.0.1", broker, retry=Retry(NoBackoff(), 0))
        # This process sets studies up, so it takes the same settings, and none of the caller's.
        for name in [n for n in os.environ if n.startswith(("SCALEWRIGHT", "AWS", "PG", "EMAIL"))]:
            del os.environ[name]
        os.environ.update(
            DATABASE_URL=f"postgres://postgres@127.0.0.1:{database}/postgres",
            REDIS_URL=f"redis://127.0.0.1:{broker}/0",
            SCALEWRIGHT_HOME=str(folder / "benchmark"),
            SCALEWRIGHT_SECRET_KEY=secrets.token_urlsafe(50),
            SCALEWRIGHT_S3_BUCKET="published",
            AWS_ENDPOINT_URL=f"http://127.0.0.1:{bucket.server_port}",
            AWS_ACCESS_KEY_ID="dummy",
            AWS_SECRET_ACCESS_KEY="dummy",
            AWS_DEFAULT_REGION="us-east-1",
            AWS_CONFIG_FILE=os.devnull,
            AWS_EC2_METADATA_DISABLED="true",
            no_proxy="*",
            OPENBLAS_NUM_THREADS="1",
        )
        site, data = [sys.executable, "-m", "scalewright_site"], folder / "postgres"
        self.commands = {
            "initdb": [_program("initdb"), data, "-Upostgres", "-Atrust", "-EUTF8", "--no-locale"],
            "postgres": [
                _program("postgres"),
                "-D",
                data,
                f"-p{database}",
                "-h127.0.0.1",
                "-k",
                "",
            ],
            "redis": [_program("redis-server"), "--bind", "127.0.0.1", "--port", str(broker)],
            "web": [*site, "web", "--port", str(self.port)],
            "scheduler": [*site, "scheduler"],
            **{name: [*site, "worker"] for name in WORKERS},
        }
        self.commands["redis"] += ["--save", ""]

    def start(self, *names):
        for name in names:
            # PostgreSQL refuses to run as root.
            user = "postgres" if name in ("initdb", "postgres") and os.geteuid() == 0 else None
            if user:
                shutil.chown(self.folder, user)
            with (self.folder / f"{name}.log").open("a") as log:
                self.processes[name] = subprocess.Popen(
                    self.commands[name],
                    cwd=self.folder,
                    env=os.environ | {"SCALEWRIGHT_HOME": str(self.folder / name)},
                    stdout=log,
                    stderr=log,
                    user=user,
                )

    def kill(self, name):
        """Whether it was alive. SIGQUIT is PostgreSQL's crash: it ends every backend unflushed."""
        process = self.processes[name]
        was_alive = process.poll() is None
        process.send_signal(signal.SIGQUIT if name == "postgres" else signal.SIGKILL)
        process.wait()
        return was_alive

    def require(self, condition):
        if not wait_for(condition):
            logs = (
                f"== {log.name}\n{log.read_text()[-2000:]}" for log in self.folder.glob("*.log")
            )
            sys.exit("\n".join(["Part of the site did not start.", *logs]))

    def has_database(self):
        with psycopg.connect(os.environ["DATABASE_URL"]):
            return True

    def is_listening(self):
        """Whether both workers and the scheduler are waiting on the broker for a message."""
        return self.redis.info("clients")["blocked_clients"] == len(WORKERS) + 1

    def fetch(self, *request, **more):
        with closing(Browser(self.port)) as browser:
            return browser.fetch(*request, **more)

    def started(self, job):
        """The workers that have begun this job, by their own logs, once for each time."""
        return [
            name
            for name in WORKERS
            for line in (self.folder / f"{name}.log").read_text().splitlines()
            if '"job started"' in line and line.endswith("}") and json.loads(line)["job"] == job
        ]


@contextmanager
def databases():
    """A cluster with PostgreSQL and Redis up. However the block ends, nothing is left behind."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as folder, Bucket() as bucket:
        cluster = Cluster(Path(folder), bucket)
        try:
            cluster.start("initdb", "redis")
            cluster.processes["initdb"].wait()
            cluster.start("postgres")
            cluster.require(lambda: cluster.has_database() and cluster.redis.ping())
            yield cluster
        finally:
            for name in reversed(cluster.processes):
                cluster.kill(name)
