"""The entry point of `manage.py` and `tassa-platform`."""

import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import OperationalError, ProgrammingError

from tassa.errors import InputError, TassaError


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tassa_platform.settings"
    if sys.argv[1:2] == ["serve"]:
        # The settings insist on HTTPS unless the public address is plain HTTP. `serve` adds the port once it has one.
        os.environ.setdefault("TASSA_PUBLIC_URL", "http://127.0.0.1")
    elif sys.argv[1:2] == ["create_tenant"]:
        os.environ.setdefault("TASSA_PUBLIC_URL", "http://127.0.0.1:8000")  # for its invitation: where `serve` is
    try:
        # Django would hide a refusal of the settings behind "Unknown command".
        import tassa_platform.settings  # noqa: F401

        execute_from_command_line(sys.argv)
    except (ImproperlyConfigured, TassaError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, ImproperlyConfigured | InputError) else 3)
    except (OperationalError, ProgrammingError) as error:
        cause = str(error).strip().partition("\n")[0]
        remedy = "check DATABASE_URL, and that `tassa-platform upgrade` has run"
        print(f"error: the database failed ({cause}); {remedy}", file=sys.stderr)
        sys.exit(3)
