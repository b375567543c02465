"""manage.py create_tenant"""

from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError
from django.db import transaction

from tassa_platform.database import migrate
from tassa_platform.tenants.keys import create_key
from tassa_platform.tenants.lifecycle import create_tenant
from tassa_platform.tenants.members import invite
from tassa_platform.tenants.models import Role


class Command(BaseCommand):
    help = "Make a tenant with no spending cap, and print an owner's API key as the last line."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="the tenant's name in addresses, such as acme")
        parser.add_argument("--name", default="", help="its name on pages; by default the slug")
        parser.add_argument("--owner", metavar="EMAIL", help="invite this person to the portal as its owner")

    def handle(self, *args: Any, slug: str, name: str, owner: str | None, **options: Any) -> None:
        if not settings.PRODUCTION:
            migrate()
        try:
            with transaction.atomic():
                actor = create_tenant(slug, name)
                link = invite(actor, owner, Role.OWNER)[1] if owner else None
                _, key = create_key(actor, "initial", Role.OWNER)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages), returncode=2) from None
        if link:
            self.stdout.write(f"{owner} joins at {link}")
        self.stdout.write(f"Made the tenant {slug}. Its API key is shown only this once:\n{key}")
