"""`manage.py serve` in a process of its own, as a user starts it."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.servers import eventually

ROOT = Path(__file__).parents[2]
MANAGE = ROOT / "manage.py"
GRAPES = ROOT / "examples" / "grapes-order"


def environment(folder, **more):
    own = ("TASSA_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    return inherited | {"TASSA_DATA_DIR": str(folder / "data")} | more


def manage(folder, *arguments, **variables):
    command = [sys.executable, MANAGE, *arguments]
    return subprocess.run(command, env=environment(folder, **variables), capture_output=True, text=True, check=False)


@dataclass
class Served:
    folder: Path
    process: subprocess.Popen
    url: str = ""
    key: str = ""

    @property
    def output(self):
        return (self.folder / "output").read_text()

    def said(self, pattern):
        """The first group of the pattern, once the server has printed it."""
        eventually(lambda: re.search(pattern, self.output) or self.process.poll() is not None, 120, lambda: self.output)
        assert self.process.poll() is None, self.output
        return re.search(pattern, self.output)[1]

    def client(self):
        headers = {"Authorization": f"Bearer {self.key}"}
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=120)


@contextmanager
def serving(folder, *options, **variables):
    """With a tenant, whose key it holds."""
    command = [sys.executable, MANAGE, "serve", "--port", "0", *options]
    with (folder / "output").open("w") as output:
        process = subprocess.Popen(command, env=environment(folder, **variables), stdout=output, stderr=output)
    try:
        served = Served(folder, process)
        served.key = manage(folder, "create_tenant", "acme").stdout.splitlines()[-1]
        served.url = served.said(r"TASSA is at (\S+)/ ")
        yield served
    finally:
        process.terminate()
        process.wait()
    assert process.returncode == 0, served.output
