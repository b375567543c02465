from typing import Any

from django.core.management import call_command
from django.core.management.base import BaseCommand
from django.db import connection

LOCK = int.from_bytes(b"tassa")


class Command(BaseCommand):
    help = "Migrate the database. Hosts that start at the same moment take turns."

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            if connection.vendor == "postgresql":
                with connection.cursor() as cursor:
                    cursor.execute("SELECT pg_advisory_lock(%s)", [LOCK])
            call_command("migrate", interactive=False, verbosity=options["verbosity"])
        finally:
            connection.close()  # which gives the lock back
