"""The platform's own settings, with state in a temporary folder. DATABASE_URL or TASSA_TEST_DATABASE chooses PostgreSQL."""

import atexit
import os
import shutil
import tempfile
from unittest import mock

_folder = tempfile.mkdtemp(prefix="tassa-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)

with mock.patch.dict(
    os.environ, TASSA_DATA_DIR=_folder, TASSA_PUBLIC_URL="http://localhost", TASSA_S3_BUCKET="", REDIS_URL=""
):
    from tassa_platform.settings import *  # noqa: F403
    from tassa_platform.settings import DATA_DIR, DATABASES

OWN_POSTGRES = os.environ.get("TASSA_TEST_DATABASE") == "postgres"
if OWN_POSTGRES:
    # conftest.py starts the server, and fills in its port.
    DATABASES["default"] = {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": "postgres",
        "USER": "tassa",
        "HOST": "127.0.0.1",
    }
elif DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, because threads lock one another out of a database in memory.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or each test's client would list every static file
# PostgreSQL ends a transaction that idles for a lease, and a test is one transaction, however long its children take.
LEASE_SECONDS = 200
