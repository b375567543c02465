"""The platform as a user starts it: `manage.py serve`, on a free port, with its state in a folder of its own."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

MANAGE = Path(__file__).parents[2] / "manage.py"


@contextmanager
def serving(folder):
    """Gives its address."""
    own = ("TASSA_", "DATABASE_URL", "REDIS_URL", "DJANGO_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    command = [sys.executable, MANAGE, "serve", "--port", "0"]
    environment["TASSA_DATA_DIR"] = str(folder)
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            said = next((line for line in server.stdout if line.startswith("TASSA is at")), "")
            assert said, "serve ended before it listened"
            yield re.search(r"http://[\d.:]+", said)[0]
        finally:
            server.terminate()
