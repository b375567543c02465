"""Debian's PostgreSQL and Redis, each in a folder of its own on a free loopback port."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg2
import redis

from tests.services import require


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=60, describe=lambda: ""):
    """The condition's first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s {describe()}"
        time.sleep(0.05)
    return value


class Server:
    stop_signal = signal.SIGTERM
    user = None

    def __init__(self, folder):
        self.folder = Path(folder)
        self.port = free_port()
        self.log = self.folder / "log"

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self.command(), stdout=log, stderr=log, cwd=self.folder, user=self.user)
        eventually(lambda: self.process.poll() is not None or self.ready(), describe=self.log.read_text)
        assert self.process.poll() is None, self.log.read_text()

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def restart(self):
        self.stop()
        self.start()


class Postgres(Server):
    stop_signal = signal.SIGQUIT  # as in a crash: no checkpoint, and recovery at the next start
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root

    def __init__(self, folder, programs):
        super().__init__(folder)
        self.programs = programs
        self.url = f"postgres://tassa@127.0.0.1:{self.port}/postgres"
        if self.user:
            shutil.chown(folder, self.user)
        initdb = [programs / "initdb", "-D", "data", "-U", "tassa", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(initdb, cwd=folder, user=self.user, check=True, stdout=subprocess.DEVNULL)

    def command(self):
        return [self.programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]

    def ready(self):
        try:
            psycopg2.connect(self.url).close()
        except psycopg2.OperationalError:
            return False
        return True


class Redis(Server):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def client(self):
        return redis.Redis.from_url(self.url)


@contextmanager
def running(server):
    server.start()
    try:
        yield server
    finally:
        server.stop()


@contextmanager
def postgres():
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    require(initdb, "install PostgreSQL: apt-get install postgresql")
    with tempfile.TemporaryDirectory() as folder, running(Postgres(folder, Path(initdb).resolve().parent)) as server:
        yield server


@contextmanager
def redis_server():
    require(shutil.which("redis-server"), "install Redis: apt-get install redis-server")
    with tempfile.TemporaryDirectory() as folder, running(Redis(folder)) as server:
        yield server
